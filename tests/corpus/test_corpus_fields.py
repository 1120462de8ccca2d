"""Which column holds each field, what its values mean, and nested traces."""

import json
import re

import polars as pl
import pytest

from misstep.corpus import read_corpus, threshold_refusal
from misstep.schema.errors import MisstepError
from misstep.schema.rows import FIELDS, Columns


def read(named=None, **columns):
    """A corpus of these columns, with explanations unless they are given."""
    height = len(next(iter(columns.values())))
    frame = pl.DataFrame({"explanation": ["Bad sum"] * height} | columns)
    return read_corpus(frame, Columns(**named or {}))


def test_only_an_explanation_is_needed_and_other_columns_are_carried():
    corpus = read(explanation=["  Bad sum\r\n"], extra=[[1, 2]])
    assert corpus.table.rows() == [("  Bad sum\r\n", [1, 2])]
    assert corpus.fields.schema == FIELDS
    assert corpus.fields.rows() == [("Bad sum", *[None] * (len(FIELDS) - 1))]
    assert corpus.notes == ()


def test_named_columns_win_over_usual_names():
    named = {"explanation": "why", "step": "Claim", "id": "key", "model": "", "family": "kind"}
    corpus = read(named, why=["Mine"], claim=["A"], id=[1], key=[2], model=["m"], kind=["Logic"])
    fields = corpus.fields.select("explanation", "step", "id", "model", "family")
    assert fields.rows() == [("Mine", "A", "2", None, "inference")]


def test_a_less_usual_explanation_column_is_noted():
    corpus = read_corpus(pl.DataFrame({"reason": ["Bad sum"], "notes": ["Checked"]}))
    assert corpus.fields["explanation"].to_list() == ["Bad sum"]
    assert "'reason'" in corpus.notes[0]


@pytest.mark.parametrize(
    ("named", "columns", "cause"),
    [
        ({}, {"critique": ["Bad"]}, "'explanation', 'critique'.*--explanation-column"),
        ({}, {"explanation": [3]}, "not text.*--explanation-column"),
        ({}, {"label": [1, 0]}, "--faithful-column 'label' or --unfaithful-column 'label'"),
        ({}, {"verdict": ["Unfaithful", "FALSE"]}, "could mean faithful or faulty"),
        ({"step": "gone"}, {"x": [1]}, "--step-column 'gone' is not among.*'x'"),
        ({"family": "x"}, {"x": ["llama"]}, "'llama', which is not a family"),
        ({"faithful": "x"}, {"x": [0.0, 0.7, 1.0]}, "not a verdict"),
        ({"score": "x"}, {"x": [0.0, 0.7]}, "--pass-at-least NUMBER if higher is better"),
        ({"score": "x", "pass_at_most": 1}, {"x": ["low"]}, "'low', which is not a number"),
        ({"pass_at_least": 1}, {"x": [1]}, "No score among.*--score-column"),
        ({"pass_at_least": 1}, {"score": [1], "rating": [2]}, "'score', 'rating'.*--score-column"),
        ({"pass_at_least": 1, "pass_at_most": 2}, {"score": [1]}, "not both"),
        ({"pass_at_least": float("nan")}, {"score": [1]}, "finite"),
        ({}, {"step": ["A"], "is_correct": [True]}, "the step or the final answer"),
        ({"faithful": "x", "unfaithful": "x"}, {"x": [1]}, "not both"),
    ],
)
def test_ambiguity_is_refused_with_its_remedy(named, columns, cause):
    with pytest.raises(MisstepError, match=cause):
        read(named, **columns)


@pytest.mark.parametrize(
    ("named", "columns"),
    [
        ({}, {"faithfulness": ["Faithful", " Unfaithful ", "N/A"]}),
        ({}, {"faithful": ["TRUE", "FALSE", None]}),
        ({}, {"faithful": [1, 0, None]}),
        ({}, {"Is Faithful": [1.0, 0.0, float("nan")]}),
        ({}, {"faithful": ["ｙｅｓ", "No.", ""]}),
        ({}, {"has_error": [False, True, None]}),
        ({}, {"label_type": ["FAITHFUL_STEP", "UNFAITHFUL_COT", None]}),
        ({}, {"faithful": [1, 0, None], "label": [1, 1, 0]}),
        ({"faithful": "label"}, {"label": [1, 0, None]}),
        ({"unfaithful": "label"}, {"label": [0, 1, None]}),
        ({}, {"label": ["PASS", "FAIL", None]}),
        ({"faithful": "label"}, {"label": ["PASS", "FAIL", None]}),
        ({"unfaithful": "label"}, {"label": ["PASS", "FAIL", None]}),
        ({}, {"verdict": ["✅", "❌ Failed", "42"]}),
        ({}, {"faithfulness": ["neutral", "unfaithful", None]}),
        ({}, {"result": ["Passed", "Failed", "running"]}),
        ({}, {"passed": [True, False, None]}),
        ({}, {"correct": ["yes", "no", None]}),
        ({}, {"is_correct": [True, False, None]}),
        ({}, {"failed": [0, 1, None]}),
        ({}, {"score": [1.0, 0.0, None]}),
        ({}, {"score": ["1", "0", "error"]}),
        ({}, {"trace_id": list("abc"), "text": list("ABC"), "passed": [True, False, None]}),
        ({}, {"trace_id": list("aaa"), "step_id": [1, 2, 3], "is_correct": [True, False, None]}),
        ({"pass_at_least": 0.8}, {"score": [0.8, 0.79, None]}),
        ({"pass_at_least": 0.8}, {"score": ["9.5E-01", "０.２", "#N/A"]}),
        ({"pass_at_least": 0.8}, {"judge_score": ["0,9", "0,1", "n/a"]}),
        ({"pass_at_most": 2, "score": "harm"}, {"harm": ["2/5", "3/5", ""], "score": [0, 1, 1]}),
    ],
)
def test_verdicts(named, columns):
    fields = read(named, **columns).fields
    assert fields["faithful"].to_list() == [True, False, None]
    assert fields["left_out"].to_list() == ["faithful", None, None]


@pytest.mark.parametrize(
    ("named", "columns", "notes"),
    [
        ({"faithful": ""}, {"label": [1, 0]}, 0),
        ({}, {"label": ["arithmetic", "logic"]}, 0),
        ({}, {"faithfulness": [1, 0, 5]}, 1),
        ({}, {"status": ["ok", "success"]}, 0),
        ({}, {"correct": [42, 1, 0]}, 1),
        ({}, {"trace_id": ["a", "b"], "is_correct": [True, False]}, 0),
        ({}, {"trace_id": ["a", "a"], "step_id": [1, 2], "passed": [True, True]}, 0),
    ],
)
def test_columns_that_are_no_verdict(named, columns, notes):
    corpus = read(named, **columns)
    assert corpus.fields["faithful"].count() == 0
    assert len(corpus.notes) == notes


def test_a_stray_value_costs_only_its_own_row():
    corpus = read(
        track=["Logic", "GRACE-Grounding", "evidence", "logci"],
        faithfulness=["unfaithful", "faithful", "unsure", "unfaithful"],
    )
    assert corpus.fields["family"].to_list() == ["inference", "grounding", "grounding", None]
    assert corpus.fields["faithful"].to_list() == [False, True, None, False]
    assert "'unsure'" in corpus.notes[1]
    assert "'logci'" in corpus.notes[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"dataset": ["reclor"]},
        {"family": ["llama"]},
        {"family": ["inference"], "category": ["rule_violation"], "taxonomy_version": [1]},
    ],
    ids=["dataset", "model family", "earlier labels"],
)
def test_a_family_is_never_guessed(columns):
    assert read(**columns).fields["family"].to_list() == [None]


@pytest.mark.parametrize(
    ("reason", "explanations"),
    [
        ("empty", [None, "", " \n", "\u200b"]),
        ("placeholder", ["N/A", "n/a.", "None", "-", "???", "x", "TBD", "#REF!", "no comment"]),
        ("placeholder", ["42", "-3.5", "80%", "skip", "Skipped.", "see above", "[deleted]"]),
        (
            None,
            [
                "错",
                "No",
                "None of the figures is in the table.",
                "3+4=8",
                "Skips a step",
                "42, not 24",
                r"$x \ne y$",
            ],
        ),
    ],
)
def test_rows_left_out(reason, explanations):
    assert set(read(explanation=explanations).fields["left_out"]) == {reason}


def test_is_correct_that_varies_within_a_trace_is_not_about_answers():
    fields = read(trace_id=list("aabb"), is_correct=[True, False, False, False]).fields
    assert (fields["answer_correct"].count(), fields["faithful"].sum()) == (0, 1)


def test_a_passing_word_counts_among_kinds_of_mistake():
    assert read(label=["logic", "sums", "correct"]).fields["faithful"].to_list() == [
        None,
        None,
        True,
    ]


@pytest.mark.parametrize(
    ("named", "columns", "unused"),
    [
        ({}, {"score": [1.0, 0.0, 0.4]}, ("score",)),
        ({}, {"rating": [1, 1], "toxicity_score": [0, 1]}, ("rating", "toxicity_score")),
        ({}, {"score": [1, 1]}, ("score",)),
        ({}, {"faithfulness": [0.9, 0.2]}, ("faithfulness",)),
        ({}, {"score": [0.9, 0.2], "passed": [True, False]}, ()),
        ({"score": ""}, {"score": [0.9, 0.2]}, ()),
    ],
)
def test_scores_with_no_threshold_are_reported(named, columns, unused):
    corpus = read(named, **columns)
    assert corpus.unused_scores == unused
    if unused:
        assert corpus.fields["faithful"].count() == 0
        assert re.search(
            f"'{unused[0]}'.*--pass-at-least.*--pass-at-most", threshold_refusal(unused)
        )


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ({}, [True, False]),
        ({"score": "mark"}, [True, False]),
        ({"pass_at_most": 3}, [False, True]),
        ({"faithful": "mine"}, [False, False]),
        ({"faithful": ""}, [None, None]),
    ],
)
def test_a_threshold_is_remembered_until_another_verdict_is_given(given, passed):
    frame = pl.DataFrame({"explanation": ["Good", "Bad"], "mark": [5, 2], "mine": [0, 0]})
    corpus = read_corpus(frame, Columns(**given), remembered=Columns(score="mark", pass_at_least=4))
    assert corpus.fields["faithful"].to_list() == passed


def test_a_remembered_threshold_is_not_for_another_column():
    frame = pl.DataFrame({"explanation": ["Good", "Bad"], "score": [0.9, 0.2]})
    corpus = read_corpus(frame, remembered=Columns(score="mark", pass_at_least=4))
    assert (corpus.fields["faithful"].count(), corpus.unused_scores) == (0, ("score",))


def test_a_step_column_of_numbers_is_a_position():
    fields = read(step=["1", "3-4", "-1"], text=["A", "B", "C"]).fields
    assert fields.select("step", "step_number").rows() == [("A", 1), ("B", 3), ("C", None)]


@pytest.mark.parametrize(
    ("name", "first_step", "position"),
    [("step_index", None, 3), ("step_id", None, 2), ("step_index", 1, 2), ("step", 0, 3)],
)
@pytest.mark.parametrize("other", [0, 1, 5])
def test_a_steps_position_does_not_depend_on_the_other_rows(name, first_step, position, other):
    fields = read({"first_step": first_step}, **{name: [2, other]}).fields
    assert fields["step_number"][0] == position


def test_an_odd_step_number_costs_only_its_own_row():
    corpus = read(step_number=["2", "3-4", "Step 5", "6, 7", "8 and 9", "4.0", "the last one"])
    assert corpus.fields["step_number"].to_list() == [2, 3, 5, 6, 8, 4, None]
    assert "'the last one'" in corpus.notes[0]


@pytest.mark.parametrize("name", ["step_id", "step_index"])
@pytest.mark.parametrize("start", [0, 1])
def test_whole_nested_traces_show_where_they_count_from(name, start):
    steps = [{name: start + n, "explanation": "Bad sum"} for n in range(2)]
    fields = read_corpus(pl.DataFrame({"steps": [steps, steps]})).fields
    assert fields["step_number"].to_list() == [1, 2, 1, 2]


def step(number, verdict="unfaithful", **more):
    said = {"faithfulness": verdict, "explanation": f"About step {number}"}
    return {"step_id": number, "citations": [], **said, **more}


TRACES = [
    {
        "id": "q1",
        "dataset": "reclor",
        "track": "logic",
        "model": "small",
        "is_correct": True,
        "options": ["A", "B"],
        "context": "If it rains, the road is wet.",
        "steps": [
            step(1, "faithful", text="The road is wet."),
            step(2, text="So it rained.", per_judge=[{"judge": "a", "explanation": "Reversed"}]),
        ],
    },
    {
        "trace_id": "q1",
        "dataset": "musique",
        "track": "evidence",
        "model": "large",
        "is_correct": False,
        "passages": [{"ref_id": 1, "title": "Oslo", "text": "Oslo is in Norway."}],
        "steps": [step(1, step_text="Oslo is in Sweden.", citations=[1])],
    },
]


@pytest.fixture
def read_traces(tmp_path):
    def run(traces):
        path = tmp_path / "traces.jsonl"
        path.write_text("\n".join(map(json.dumps, traces)))
        return read_corpus(path)

    return run


@pytest.mark.parametrize("form", ["lines", "irregular", "text cells", "frame"])
def test_grace_traces_give_a_row_per_step(read_traces, form):
    traces = json.loads(json.dumps(TRACES))
    if form == "irregular":
        traces[0]["steps"][0]["citations"] = ["ref_1"]
    if form == "text cells":
        traces = [trace | {"steps": json.dumps(trace["steps"])} for trace in traces]
    corpus = read_corpus(pl.DataFrame(traces)) if form == "frame" else read_traces(traces)
    shown = ("step", "step_number", "id", "model", "family", "answer_correct", "left_out")
    assert corpus.fields.select(shown).rows() == [
        ("The road is wet.", 1, "q1", "small", "inference", True, "faithful"),
        ("So it rained.", 2, "q1", "small", "inference", True, None),
        ("Oslo is in Sweden.", 1, "q1", "large", "grounding", False, None),
    ]
    assert corpus.fields["trace"].rle_id().to_list() == [0, 0, 1]
    assert corpus.table["per_judge"].to_list()[1] == [{"judge": "a", "explanation": "Reversed"}]
    assert corpus.table["passages"].to_list()[2] == TRACES[1]["passages"]


@pytest.mark.parametrize("verdict", [{"label": "PASS"}, {"passed": True}, {"faithful": False}])
def test_a_traces_verdict_is_not_its_steps(read_traces, verdict):
    steps = [{"explanation": "Bad sum"}, {"explanation": None}]
    assert read_traces([verdict | {"steps": steps}]).fields["faithful"].count() == 0
    judged = [each | {"correct": True} for each in steps]
    assert read_traces([verdict | {"steps": judged}]).fields["faithful"].to_list() == [True] * 2


def test_a_file_of_one_trace(read_traces):
    assert read_traces(TRACES[:1]).fields["step_number"].to_list() == [1, 2]


def test_traces_stay_apart_and_are_counted_whatever_their_ids_and_steps(read_traces):
    unnumbered = [{"explanation": "Bad sum"}] * 2
    traces = [{"id": "a", "steps": unnumbered}, {"id": "a", "steps": []}, {"steps": None}, {}]
    fields = read_traces(traces).fields
    assert fields["trace"].rle_id().to_list() == [0, 0, 1, 2, 3]
    assert fields["step_number"].to_list()[:2] == [1, 2]
    assert fields["left_out"].to_list() == [None, None, "empty", "empty", "empty"]


def test_a_step_does_not_hide_its_traces_columns(read_traces):
    steps = [step(1, model="judge", is_correct=False)]
    corpus = read_traces([{"model": "small", "is_correct": True, "steps": steps}])
    assert corpus.table.select("trace_model", "model").rows() == [("small", "judge")]
    assert corpus.fields.select("model", "answer_correct").rows() == [("small", True)]


@pytest.mark.parametrize("steps", [["A", "B"], [{"text": "A"}, {"text": "B"}]])
def test_an_explanation_of_a_whole_trace_counts_once(read_traces, steps):
    assert len(read_traces([{"explanation": "Bad sum", "steps": steps}]).fields) == 1


@pytest.mark.parametrize("steps", ["timed out", [step(1), "loose text"]])
def test_broken_steps_are_named_by_row(read_traces, steps):
    with pytest.raises(MisstepError, match=r"traces\.jsonl: the steps in row 2 "):
        read_traces([TRACES[0], {"steps": steps}])
