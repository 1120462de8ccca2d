import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from judging import bonafide, grace, retraceqa, save

from misstep.corpus import read_corpus
from misstep.corpus.traces.labels import is_faithful
from misstep.corpus.traces.raw import merge_labelled_sentences
from misstep.corpus.traces.read import read_traces
from misstep.corpus.traces.splitting import split_steps
from misstep.evaluation.answers import answer_is_right
from misstep.schema.errors import MisstepError


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("a\nb\n\n\nc\r\n \r\nd", ["a\nb", "c", "d"]),
        ("a\r\nb\n", ["a", "b"]),
        (
            "<paragraph_0>a\n\nb</paragraph_0><paragraph_1></paragraph_1><paragraph_2>c",
            ["a\n\nb", "", "c"],
        ),
        (" \n", []),
        ("# Plan\n\na\n\nb\n\nc", ["# Plan\n\na", "b", "c"]),
        (
            "Step 1 a\nStep 2 b\nStep 3 c\n\nFinal answer",
            ["Step 1 a", "Step 2 b", "Step 3 c", "Final answer"],
        ),
        ("So:\n\n1. a\n   more\n2. b\n\nDone", ["So:", "1. a\n   more", "2. b", "Done"]),
        ("a\nb\n\nThe answer is 4.", ["a", "b", "The answer is 4."]),
        ("Run:\n```\na\n\nb\n```\nDone", ["Run:", "```\na\n\nb\n```", "Done"]),
    ],
)
def test_text_is_split_into_steps(text: str, steps: list[str]) -> None:
    assert split_steps(text) == steps


@seed(0)
@settings(database=None, deadline=None)
@given(st.text("ab \n\r\t"))
def test_splitting_loses_no_word_and_makes_no_empty_step(text: str) -> None:
    assert " ".join(split_steps(text)).split() == text.split()
    assert all(split_steps(text))


def test_grace_is_the_same_nested_flat_or_in_a_csv_cell(tmp_path: Path) -> None:
    passages = [{"ref_id": 1, "title": "Piers", "text": "It leaves from pier 2."}]
    records = [grace(id, "ok", "confusion", track="evidence", passages=passages) for id in "ab"]
    nested = pl.DataFrame(records)
    cells = [r | {key: json.dumps(r[key]) for key in ("steps", "passages")} for r in records]
    pl.DataFrame(cells).write_csv(tmp_path / "t.csv")
    for source in (
        save(tmp_path / "t.jsonl", records),
        tmp_path / "t.csv",
        nested.explode("steps").unnest("steps"),
    ):
        first, second = read_traces(source, [])
        assert (first.id, second.id, first.family) == ("a", "b", "grounding")
        assert "pier 2" in first.context
        assert [(s.number, s.record["faithfulness"]) for s in first.steps] == [
            (1, "faithful"),
            (2, "unfaithful"),
        ]


def test_steps_that_name_a_role_are_still_steps() -> None:
    record = grace("a", "ok", "slip")
    record["steps"] = [step | {"role": "planner"} for step in record["steps"]]
    (trace,) = read_traces(pl.DataFrame([record]), [])
    assert [is_faithful(step.record) for step in trace.steps] == [True, False]


def test_labels_that_count_paragraphs_keep_them() -> None:
    row = {"model_output": "So:\n1. a\n2. b\n\nc", "annotation": 1.0}
    assert len(read_traces(pl.DataFrame([row]), [])[0].steps) == 2


@pytest.mark.parametrize("context", ["Piers: Pier 2.", "Some other words."])
def test_graces_raw_trace_with_cited_passages(context: str, tmp_path: Path) -> None:
    record = {
        "trace_id": "t",
        "dataset": "2WikiMHQA",
        "context": context,
        "passages": [{"ref_id": "ref_2", "title": "Piers", "text": "Pier 2."}],
        "trace": {"steps": [{"id": 1, "text": "See [ref_2]."}], "final_answer": "2"},
    }
    (trace,) = read_traces(save(tmp_path / "t.jsonl", [record]), [])
    assert ([s.text for s in trace.steps], trace.final_answer) == (["See [ref_2]."], "2")
    assert trace.context.endswith("[ref_2] Piers: Pier 2.")
    assert (trace.context.count(context), trace.family) == (1, "grounding")


def test_two_samples_of_one_question_stay_apart() -> None:
    samples = [grace("q", "ok", "ok", rep_index=rep) for rep in (0, 1)]
    flat = pl.DataFrame(samples).explode("steps").unnest("steps")
    assert [len(trace.steps) for trace in read_traces(flat, [])] == [2, 2]
    rows = read_corpus(flat.rename({"id": "trace_id"}).with_columns(explanation=pl.lit("Bad.")))
    assert rows.fields["trace"].rle_id().to_list() == [0, 0, 1, 1]
    with pytest.raises(MisstepError, match="has step 1 twice"):
        read_traces(flat.drop("rep_index"), [])


def test_retraceqa_keeps_its_reference_apart(tmp_path: Path) -> None:
    rows = [retraceqa(0, -1), retraceqa(1, -1, model_output=None)]
    pl.DataFrame(rows).write_parquet(tmp_path / "t.parquet")
    trace, empty = read_traces(tmp_path / "t.parquet", [])
    assert (len(trace.steps), trace.reference_answer, trace.model) == (3, "A", "tiny")
    assert trace.options == "A. cupboard\nB. river"
    assert not empty.steps


def test_a_bonafide_chain_is_read_once() -> None:
    rows = [bonafide(1, "FAITHFUL_STEP", "x\ny"), bonafide(2, "UNFAITHFUL_COT", "x\ny")]
    (trace,) = merge_labelled_sentences(read_traces(pl.DataFrame(rows), []))
    assert trace.question.startswith("A teacher")
    assert "label_type" not in trace.record


def test_a_lone_answer_column_is_the_reasoning() -> None:
    (trace,) = read_traces(pl.DataFrame({"Question": ["q"], "Answer": ["x\n\ny"]}), [])
    assert (trace.question, len(trace.steps), trace.reference_answer) == ("q", 2, "")


@pytest.mark.parametrize(
    ("ending", "reference", "choices", "right"),
    [
        ("The answer is B. Hm, the final answer is **(A)**.", "A", ["cat", "dog"], True),
        ("Answer: dog, of course", "A", ["cat", "dog"], False),
        ("The answer is A. Option B is less likely.", "A", ["cat", "dog"], True),
        (
            "So the answer is $\\boxed{B}$",
            "dog",
            {"label": ["A", "B"], "text": ["cat", "dog"]},
            True,
        ),
        ("The answer is: Yes, it can.", True, None, True),
        ("The answer is A large dog", "A", ["cat", "dog"], None),
        ("Solution: Choice_B", "A", "A: cat \nB: dog", False),
        ("Solution: first, count them.", "7", None, None),
        ("Who knows?", "A", ["cat", "dog"], None),
    ],
)
def test_the_final_answer_is_read_from_the_text(
    ending: str, reference: object, choices: object, right: bool | None
) -> None:
    row = {"model_output": ending, "answer": reference, "choices": choices}
    assert answer_is_right(read_traces(pl.DataFrame([row]), [])[0]) is right


@pytest.mark.parametrize(
    "verdict", ["Not-faithful", "ｕｎｆａｉｔｈｆｕｌ", "0,0", "UNFAITHFUL_STEP."]
)
def test_traces_and_corpora_read_a_word_alike(verdict: str) -> None:
    frame = pl.DataFrame({"explanation": ["Bad"], "faithful": verdict, "track": "GRACE_Logic"})
    (trace,) = read_traces(frame, [])
    assert (is_faithful(trace.record), trace.family) == (False, "inference")
    assert read_corpus(frame).fields["faithful", "family"].row(0) == (False, "inference")


def test_an_empty_file_is_named(tmp_path: Path) -> None:
    (path := tmp_path / "a.csv").write_text("question,response\n")
    with pytest.raises(MisstepError, match=r"a\.csv: there are no rows"):
        read_traces(path, [])
