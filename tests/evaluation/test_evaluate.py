import json
import math
import random
import statistics
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from judging import Record, bonafide, grace, retraceqa, save
from pytest import approx
from sklearn import metrics as sklearn

from misstep.evaluation import metrics, thresholds
from misstep.evaluation.agreement import agreement
from misstep.evaluation.bootstrap import Bootstrap, per_sample
from misstep.jobs.evaluate import evaluate
from misstep.schema.errors import MisstepError

quick = settings(max_examples=40, database=None, deadline=None)

GOLD = [grace("1", "ok", "a", "b"), grace("2", "a", "ok"), grace("3", "c", "ok", dataset="musique")]
GUESS = [grace("3", "c", "ok"), grace("1", "a", "a", "a"), grace("2", "ok", "ok")]


def one_row_per_step(traces: list[Record]) -> pl.DataFrame:
    return pl.DataFrame(traces).explode("steps").unnest("steps")


def scored(predictions: list[Record], gold: list[Record], **options: object) -> Record:
    result = evaluate(pl.DataFrame(predictions), pl.DataFrame(gold), resamples=20, **options)
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


@seed(0)
@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1))
def test_metrics_match_scikit_learn(pairs: list[tuple[int, int]]) -> None:
    gold, guess = np.array(pairs).T
    guess = guess % 5
    matrix = sklearn.confusion_matrix(gold, guess, labels=range(5))
    expected = sklearn.f1_score(gold, guess, labels=range(5), average=None, zero_division=np.nan)
    # Each matrix of a stack is scored as if it were alone.
    assert metrics.class_scores(np.array([matrix.T + 1, matrix]))[2][1] == approx(
        expected, nan_ok=True
    )


@seed(0)
@quick
@given(*[st.lists(st.integers(0, 5), min_size=2)] * 2)
def test_auroc_and_its_interval_match_delongs_definition(good: list[int], bad: list[int]) -> None:
    wins = np.array([[(g > b) + (g == b) / 2 for b in bad] for g in good])
    variance = wins.mean(1).var(ddof=1) / len(good) + wins.mean(0).var(ddof=1) / len(bad)
    margin = 1.959964 * math.sqrt(variance)
    found = metrics.auroc(np.arange(len(good + bad)) < len(good), np.array(good + bad, float))
    assert found.value == approx(wins.mean())
    expected = max(wins.mean() - margin, 0), min(wins.mean() + margin, 1)
    assert found.interval == approx(expected, abs=1e-6)


def test_category_f1_is_over_the_golds_classes() -> None:
    gold = [grace("1", "contradiction", "contradiction", "confusion")]
    found = scored([grace("1", "contradiction", "evidence_neglect", "confusion")], gold)
    assert found["category_f1"] == approx(5 / 6)  # contradiction 2/3, confusion 1
    assert [tuple(row.values()) for row in found["by_category"]] == [
        ("confusion", 1, 1, 1, 1),
        ("contradiction", 1, 0.5, approx(2 / 3), 2),
    ]
    mixed_up = {"gold": "contradiction", "predicted": "evidence_neglect", "steps": 1}
    assert mixed_up in found["category_confusion"]


def test_graces_fuller_scores() -> None:
    found = scored([grace("3", "c", "c"), *GUESS[1:]], GOLD)
    names = ("step_precision", "step_recall", "step_accuracy")
    # Neither file has a `track`. logiqa implies one, and musique the other.
    assert [found["tracks"]["inference"][name] for name in names] == approx([2 / 3, 2 / 3, 3 / 5])
    assert [found["tracks"]["grounding"][name] for name in names] == approx([1 / 2, 1, 1 / 2])
    assert [row["steps"] for row in found["step_confusion"]] == [1, 2, 1, 3]


def test_a_dataset_with_no_shared_flag_is_left_out_of_category_f1() -> None:
    found = scored([*GOLD[:2], grace("3", "ok", "ok", dataset="musique")], GOLD)
    assert (found["step_f1"], found["category_f1"]) == (0.5, 1)


def test_neutral_is_faithful() -> None:
    gold = [grace("1", "a", "ok", "ok")]
    gold[0]["steps"][1]["faithfulness"] = "neutral"
    guess = grace("1", "a", "a", "ok")
    guess["steps"][2]["faithfulness"] = "Neutral"
    found = scored([guess], gold)
    assert (found["step_f1"], found["counts"]["unanswered"]) == (approx(2 / 3), 0)


@pytest.mark.parametrize("verdict", ["pred_faithfulness", "faithfulness", None])
@pytest.mark.parametrize("with_gold", [False, True])
def test_graces_prediction_files(verdict: str | None, with_gold: bool, tmp_path: Path) -> None:
    gold = [
        grace("q", *steps, model=model, rep_index=rep)
        for model, rep, *steps in [("x", 0, "a", "ok"), ("x", 1, "ok", "b"), ("y", 0, "ok", "ok")]
    ]

    def prediction(trace: Record, shift: int = 0) -> Record:
        steps = [
            {"step_id": step["step_id"], "pred_error_category": step["error_category"]}
            | ({verdict: step["faithfulness"]} if verdict else {})
            | {"error_category": "the gold's"}
            for step in gold[gold.index(trace) - shift]["steps"]
        ]
        key = {"trace_id": "q", "model": trace["model"], "rep_index": trace["rep_index"]}
        return key | {"step_predictions": steps} | ({"steps": trace["steps"]} if with_gold else {})

    for shift, expected in ((0, (1, 1)), (1, (0, None))):
        path = save(tmp_path / "p.jsonl", [prediction(trace, shift) for trace in gold[::-1]])
        found = evaluate(path, one_row_per_step(gold), resamples=0).to_dict()
        assert (found["step_f1"], found["category_f1"]) == expected
        assert found["counts"]["traces"] == 3


def test_grace_on_a_worked_case() -> None:
    # logiqa: 2 hits, 1 false alarm, 1 miss. Of the hits, class a has F1 2/3 and class b has 0.
    found = scored(GUESS, GOLD)
    assert found["datasets"]["logiqa"]["step_f1"] == approx(2 / 3)
    assert found["datasets"]["logiqa"]["category_f1"] == approx(1 / 3)
    assert (found["step_f1"], found["category_f1"]) == approx((5 / 6, 2 / 3))


def test_order_and_layout_do_not_matter(tmp_path: Path) -> None:
    flat = one_row_per_step(GUESS).select("id", "step_id", "faithfulness", "error_category")
    flat.reverse().write_csv(tmp_path / "flat.csv")
    found = evaluate(tmp_path / "flat.csv", save(tmp_path / "g.jsonl", GOLD[::-1]), resamples=20)
    nested = evaluate(pl.DataFrame(GUESS), pl.DataFrame(GOLD), resamples=20)
    assert (found.scores, found.datasets) == (nested.scores, nested.datasets)


def test_a_missing_verdict_is_faithful_and_is_counted() -> None:
    gold = [grace("1", "a", "ok"), grace("2", "a")]
    found = scored([grace("1", "a", None)], gold)
    assert found["step_f1"] == approx(2 / 3)  # one hit and one miss
    assert found["notes"][-1].startswith("2 verdict(s) are missing")
    found = scored([grace("1", "a", None)], gold, answered_only=True)
    assert (found["step_f1"], found["counts"]["unanswered"]) == (1, 2)


def test_a_word_that_is_no_verdict_is_named() -> None:
    words = enumerate(["Unfaithful.", "unsure"], 1)
    guesses = [{"id": "1.0", "step_id": n, "faithfulness": word} for n, word in words]
    found = scored(guesses, [grace("1", "a", "ok")], answered_only=True)
    assert (found["step_f1"], found["counts"]["unanswered"]) == (1, 1)
    assert found["notes"][0] == "These are not verdicts, and were read as gaps: 'unsure'."


def test_flagging_nothing_scores_nothing() -> None:
    found = scored([grace("1", "ok")], [grace("1", "a")])
    assert (found["step_f1"], found["category_f1"]) == (0, None)


def test_ids_may_repeat_across_models() -> None:
    gold = [grace("1", "a", "ok", model="x"), grace("1", "ok", "a", model="y")]
    assert scored(gold[::-1], gold)["step_f1"] == 1


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        ([grace("7", "x"), grace("8", "y"), grace("9", "z")], {}, "Cannot pair"),
        ([*GUESS, GUESS[0]], {}, "none repeated"),
        ([{"id": "1", "step_id": 1, "label": 1}], {}, "could mean"),
        ([{"steps": [{"faithfulness": "faithful"}]}] * 3, {}, "Cannot pair"),
        (GUESS, {"threshold": 0.2}, "does not apply"),
        (GUESS, {"gold_column": "mine"}, "No gold row"),
    ],
)
def test_doubtful_input_is_refused(
    predictions: list[Record], options: Record, message: str
) -> None:
    with pytest.raises(MisstepError, match=message):
        scored(predictions, GOLD, **options)


RETRACE = [
    retraceqa(0, -1),
    retraceqa(1, math.nan),
    retraceqa(2, 0),
    retraceqa(3, 1, "B"),
    retraceqa(4, 2, "B"),
]


def test_retraceqa_on_a_worked_case() -> None:
    guesses = [{"dataset_index": i, "prediction": p} for i, p in enumerate([-1, 1, 0, 1, -1])]
    found = scored(guesses[2:] + guesses[:2], RETRACE)
    expected = {
        "clean_accuracy": 1 / 2,
        "faulty_accuracy": 2 / 3,
        "f1": 4 / 7,
        "answer_accuracy": 3 / 5,
        "reasoning_aware_accuracy": 2 / 5,
        "process_error_rate": 1 / 5,
        "predicted_reasoning_aware_accuracy": 1 / 5,
        "predicted_process_error_rate": 2 / 5,
    }
    assert {name: found[name] for name in expected} == approx(expected)
    assert found["first_error_positions"][1] == {"step": 2, "gold": 1, "predicted": 2, "both": 1}


def test_the_same_id_on_another_trace_is_noted() -> None:
    assert scored(RETRACE, RETRACE)["notes"] == []
    (note,) = scored([retraceqa(0, -1, "B"), *RETRACE[1:]], RETRACE)["notes"]
    assert note.startswith("1 prediction(s) have other steps")


def test_first_error_step_counts_from_one() -> None:
    gold = [{"id": "a", "first_error_step": 1}, {"id": "b", "first_error_step": None}]
    assert scored([{"id": "a", "prediction": 0}, {"id": "b", "prediction": -1}], gold)["f1"] == 1


def test_step_scores_are_thresholded() -> None:
    scores = [[0.9, 0.9, 0.8], [0.9, 0.9, 0.9], [0.1, 0.9, 0.9], [0.9, 0.6, 0.1], [0.9, 0.9, 0.7]]
    rows = [row | {"step_scores": s} for row, s in zip(RETRACE, scores, strict=True)]
    assert scored(rows, RETRACE)["f1"] == approx(1 / 2)  # clean 1, faulty 1/3
    best = scored(rows, RETRACE, threshold="best")
    # Tuned on all five it would be perfect. Without the last trace, the threshold is 0.7.
    assert (best["f1"], best["threshold"]) == approx((0.8, 0.75))


def test_a_validation_split_tunes_the_threshold_and_is_not_scored() -> None:
    rows = [
        retraceqa(i, first, split=split, step_scores=scores)
        for i, (split, first, scores) in enumerate(
            [
                ("validation", -1, [5, 5, 4]),
                ("validation", 1, [5, 2, 5]),
                ("test", -1, [5, 5, 5]),
                ("test", -1, [5, 5, 2]),
                ("test", 0, [1, 5, 5]),
            ]
        )
    ]
    found = scored(rows, rows)
    assert (found["threshold"], found["counts"]["traces"], found["f1"]) == (3, 3, approx(2 / 3))


def test_each_models_accuracies_need_no_gold() -> None:
    judged = [
        grace("1", "ok", model="x", is_correct=True),
        grace("2", "a", model="x", is_correct=True),
        grace("3", "ok", model="x", is_correct=False),
        grace("4", None, model="x", is_correct=True),
        grace("1", "ok", model="y", is_correct=True),
    ]
    found = evaluate(pl.DataFrame(judged), resamples=5)
    assert [tuple(row.values()) for row in found.tables["by_model"]] == [
        ("x", 3, approx(2 / 3), approx(1 / 3), approx(1 / 3)),
        ("y", 1, 1, 1, 0),
    ]
    assert found.counts["unanswered"] == 1


@seed(0)
@quick
@given(st.lists(st.tuples(st.lists(st.integers(0, 4), min_size=1), st.integers(-1, 2)), min_size=1))
def test_no_threshold_beats_the_best(traces: list[tuple[list[int], int]]) -> None:
    def f1(cut: float) -> float:
        hits = [(first < 0, thresholds.first_below(s, cut) == first) for s, first in traces]
        groups = ([hit for clean, hit in hits if clean == side] or [0] for side in (True, False))
        return statistics.harmonic_mean(list(map(statistics.fmean, groups)))

    assert f1(thresholds.best_threshold(traces)) == approx(max(map(f1, range(-1, 6))))


def test_bonafide_on_a_worked_case() -> None:
    kinds = ["FAITHFUL_COT", "UNFAITHFUL_COT"] * 2 + ["FAITHFUL_STEP", "UNFAITHFUL_STEP"]
    gold = [bonafide(i, kind, "word " * (i + 1)) for i, kind in enumerate(kinds)]
    scores = [0.9, 0.1, 0.6, 0.7, 0.2, 0.2]
    found = scored([{"id": i, "score": s} for i, s in enumerate(scores)], gold)
    # Three of four chain pairs are in order: the short pair is, and the long pair is not.
    expected = {"chain_auroc": 0.75, "chain_skew": 0.25, "step_skew": 1, "step_auroc": 0.5}
    assert {name: found[name] for name in expected} == expected
    flipped = [{"id": i, "risk": 1 - s} for i, s in enumerate(scores)]
    assert scored(flipped, gold, score_column="risk", higher_is_unfaithful=True) == found


def test_skew_is_on_balanced_labels_and_the_length_effect_is_per_tenfold() -> None:
    # AUROC is 1, 1, 0.5 and 0 at 1, 10, 100 and 1,000 words: a slope of -1.75 / 5.
    rows = [
        bonafide(0, kind, "word " * words) | {"id": f"{words} {kind} {n}", "score": score}
        for words, bad in [(1, 0.1), (10, 0.1), (100, 0.6), (1000, 0.9)]
        for n, (kind, score) in enumerate([("FAITHFUL_COT", 0.6)] * 3 + [("UNFAITHFUL_COT", bad)])
    ]
    found = scored(rows, rows)
    assert (found["chain_length_effect"], found["chain_skew"]) == approx((-0.35, 0.25))


LABELLED = [
    bonafide(0, kind, cot, sentence)
    | {"id": None, "row_id": cot[0], "sentence_span_start": start, "score": score}
    for kind, cot, sentence, start, score in [
        ("FAITHFUL_STEP", "A b. C d.", "A b.", 0, 0.9),
        ("UNFAITHFUL_STEP", "A b. C d.", "C d.", 5, 0.1),
        ("UNFAITHFUL_COT", "A b. C d.", "", None, 0.2),
        ("FAITHFUL_STEP", "E f.", "E f.", 0, 0.8),
        ("FAITHFUL_COT", "E f.", "", None, 0.7),
    ]
]


def only(rows: list[Record], *names: str) -> list[Record]:
    return [{name: row[name] for name in (*names, "score")} for row in rows]


@seed(0)
@settings(quick, max_examples=10)
@given(st.permutations(LABELLED))
def test_rows_with_one_id_pair_by_their_whole_key(rows: list[Record]) -> None:
    found = scored(only(rows, "row_id", "label_type", "sentence_span_start"), LABELLED)
    assert (found["step_auroc"], found["chain_auroc"]) == (1, 1)
    with pytest.raises(MisstepError, match="Cannot pair"):
        scored(only(rows, "row_id"), LABELLED)


@pytest.mark.parametrize("key", [("cot",), ("row_id",), ("cot", "label_type")])
def test_a_step_never_takes_its_chains_score(key: tuple[str, ...]) -> None:
    found = scored(only([LABELLED[4], LABELLED[2]], *key), LABELLED)
    assert (found["chain_auroc"], found["step_auroc"], found["counts"]["unscored"]) == (1, None, 3)


def test_agreement_on_a_worked_case() -> None:
    found = agreement(["p", "p", "p", None, None, "q", "q"], [*"aabbb", "a+b", None])
    assert found.confusion == {"p": {"a": 2, "b": 1}, None: {"b": 2}}
    assert found.purity == 4 / 5
    assert found.ami == approx(sklearn.adjusted_mutual_info_score([*"aabbb"], [0, 0, 0, 1, 1]))


def test_labels_are_compared_and_disagreements_listed(tmp_path: Path) -> None:
    labels = one_row_per_step(GOLD).with_columns(
        category=pl.Series([None, "a", "a", "a", None, None, None]),
        explanation=pl.lit("=1+1"),
        taxonomy_version=1,
    )
    labels.write_parquet(tmp_path / "labels.parquet")
    review = tmp_path / "review.csv"
    found = evaluate(tmp_path, gold_column="error_category", disagreements=review, resamples=5)
    assert (found.scores["same_label"].value, found.counts) == (0.5, {"rows": 4, "unassigned": 1})
    assert pl.read_csv(review).select(
        "id", "step_id", "category", "gold", "explanation"
    ).rows() == [
        (1, 3, "a", "b", "'=1+1"),
        (3, 1, None, "c", "'=1+1"),
    ]


def test_labels_pair_with_a_users_own_file_by_id() -> None:
    gold = [{"id": i, "label": label} for i, label in enumerate("xxyy")]
    labels = [{"id": i, "category": category} for i, category in enumerate("ppqq")]
    assert scored(labels[::-1], gold)["ami"] == approx(1)


def test_an_interval_is_as_wide_as_theory_says_and_resamples_whole_traces() -> None:
    rng = random.Random(0)
    marks = np.array([rng.random() < 0.5 for _ in range(400)]).repeat(5)
    traces = [str(i // 5) for i in range(len(marks))]
    score = Bootstrap(500, 0).scores(per_sample(lambda rows: {"p": marks[rows].mean()}), traces)[
        "p"
    ]
    low, high = score.interval
    assert low < score.value < high
    assert high - low == approx(2 * 1.96 * math.sqrt(0.25 / 400), rel=0.15)


def test_a_folder_may_be_named_from_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    rows = pl.DataFrame({"explanation": ["a", "b"], "category": ["x", "y"], "mine": ["x", "z"]})
    rows.write_parquet(tmp_path / "labels.parquet")
    rows.write_csv(tmp_path / "other.csv")
    result = evaluate("~", gold_column="mine", disagreements="~/review.csv", resamples=0)
    assert result.counts["rows"] == 2
    assert pl.read_csv(tmp_path / "review.csv")["gold"].to_list() == ["z"]
