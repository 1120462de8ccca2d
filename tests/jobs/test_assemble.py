from collections import Counter

import polars as pl
import pytest
from commands import run
from judging import grace, load, save

import misstep


def corpus():
    kinds = [("a", "x", 12), ("a", "y", 3), ("b", "x", 2), ("ok", "x", 12), ("ok", "y", 12)]
    return [
        grace(f"{k}{model}{n}", "ok", k, model=model)
        for k, model, count in kinds
        for n in range(count)
    ]


@pytest.mark.parametrize("given", [True, False])
def test_the_test_set_is_the_hardest_and_shares_no_question(given, tmp_path):
    hard = grace("hard", "ok", "a", is_correct=True)
    votes = [("unfaithful", "a"), ("unfaithful", "b"), ("faithful", None)]
    hard["steps"][1] |= (
        {"faithfulness_agreement": 2 / 3, "category_agreement": 0.5}
        if given
        else {"per_judge": [{"faithfulness": v, "error_category": c} for v, c in votes]}
    )
    twin = grace("hard", "ok", "b", model="y")
    source = save(tmp_path / "t.jsonl", [*corpus(), hard, twin, grace("open", "a", None)])
    result = misstep.assemble(source, tmp_path / "sets", test_size=1)
    (test,) = load(result.test)
    # 0.4 x 1/2 for the category, 0.4 x 1/6 for the two verdicts, and 0.2 for the right answer.
    assert (test["id"], test["difficulty"]) == ("hard", pytest.approx(0.2 + 0.4 / 6 + 0.2))
    assert not {"hard", "open"} & {record["id"] for record in load(result.train)}
    assert misstep.evaluate(result.test, result.test, resamples=0).scores["step_f1"].value == 1


def test_training_data_is_balanced_whatever_the_order(tmp_path):
    results = [
        misstep.assemble(pl.DataFrame(rows), tmp_path / str(n), per_category=6, test_size=0)
        for n, rows in enumerate([corpus(), corpus()[::-1]])
    ]
    train = load(results[0].train)
    assert train == load(results[1].train)
    assert Counter((record["steps"][1]["error_category"], record["model"]) for record in train) == {
        ("a", "x"): 3,
        ("a", "y"): 3,
        ("b", "x"): 2,
        (None, "x"): 4,
        (None, "y"): 4,
    }


def test_the_command_replaces_nothing_unasked(tmp_path):
    command = ["assemble", save(tmp_path / "t.jsonl", corpus()), "--out", tmp_path / "sets"]
    assert "15 faulty and 15 clean" in run(*command).stdout
    with pytest.raises(misstep.MisstepError, match="--overwrite"):
        run(*command)
