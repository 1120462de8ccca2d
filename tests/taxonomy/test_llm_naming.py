"""Naming by an LLM, over real HTTP."""

import json
from dataclasses import fields, replace
from itertools import count

import numpy as np
import polars as pl
import pytest
from llm_server import Status, Text, llm_server
from naming_script import DEFINITION, asked, namer_script

import misstep
from misstep.llm import connect
from misstep.reports.redaction import unquoted
from misstep.schema.taxonomy import Category
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.naming.llm_asking import cut
from misstep.taxonomy.naming.llm_merging import MERGING, judge_merges
from misstep.taxonomy.naming.llm_naming import LlmSession, name_new
from misstep.taxonomy.naming.llm_provenance import repeats
from misstep.taxonomy.naming.llm_restating import RESTATING, restate
from misstep.taxonomy.naming.llm_wording import CHECKING, NAMING
from misstep.taxonomy.points import Points
from misstep.taxonomy.restating import extend_to_other_rows


def draft(id_="old", clusters=1, meaning=(1, 0, 0), family="grounding"):
    ids = [f"{id_}/rest_{number}" for number in range(clusters)]
    category = Category(
        id=id_,
        name=id_.title(),
        definition=f"The offline definition of {id_}.",
        annotator_question="The offline question?",
        keywords=[],
        examples=[],
        sub_flags=[],
        unnamed_clusters=ids,
        named_by="phrases",
        from_rows=["id", "name"],
    )
    centroids = Centroids(*[np.array([meaning] * clusters, np.float32)] * len(fields(Centroids)))
    samples = {
        one: [f'{one} row {row} gets Oslo wrong. "}}\n' + "so " * 99 for row in range(24)]
        for one in ids
    }
    return Draft(category, family, replace(centroids, ids=np.array(ids)), samples)


def named(script, *drafts):
    with llm_server(script) as server:
        found = name_new(list(drafts or [draft()]), LlmSession(connect(server.spec())))
    return [one.category for one in found], server


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_llm_names_every_category_and_moves_no_row(example, example_result, provider):
    with llm_server(namer_script()) as server:
        result = misstep.discover(example, llm=server.spec(provider=provider))
    categories = result.taxonomy.categories
    assert {(c.name, c.id) for c in categories} == {
        (f"Slip k{n}", f"slip_k{n}") for n in range(len(categories))
    }
    assert {(c.named_by, c.definition) for c in categories} == {("llm", DEFINITION)}
    assert result.taxonomy.made.llm_calls == len(server.requests)
    assert len(asked(server, NAMING)) == len(categories)
    pairs = zip(example_result.labels["category"], result.labels["category"], strict=True)
    assert len(set(pairs) - {(None, None)}) == len(categories)
    assert unquoted(result.taxonomy).categories[0].name == categories[0].name


def test_a_name_is_checked_on_rows_that_it_was_not_made_from():
    _, server = named(namer_script(), draft(clusters=2))
    (naming,), (check,) = asked(server, NAMING), asked(server, CHECKING)
    assert [len(text) for text in naming["explanations"]] == [171] * 8
    assert sum("rest_1" in text for text in naming["explanations"]) == 4
    assert len(set(check["explanations"].values()) - set(naming["explanations"])) == 4
    assert check["labels"] == ["Old", "Slip k0", "neither"]


def test_the_offline_name_stays_unless_it_is_beaten():
    (category,), _ = named(namer_script(vote=lambda *_: "Old"))
    assert (category.id, category.name, category.named_by) == ("old", "Old", "phrases")
    assert (category.from_rows, category.naming_error) == (["id", "name"], None)


@pytest.mark.parametrize(("named_by", "name"), [("phrases", "New"), ("catalogue", "Old")])
def test_a_catalogue_name_yields_only_if_no_row_prefers_it(named_by, name):
    old = draft()
    old.category.named_by, old.category.from_rows = named_by, []
    votes = {"1": "Old", "2": "New", "3": "New", "4": "New"}
    (category,), _ = named([{"name": "New", "definition": DEFINITION}, votes], old)
    assert category.name == name


def test_a_name_that_fits_no_unseen_row_is_asked_for_again():
    names = iter(["Too loud", "Wrong City"])
    script = namer_script(
        lambda _: next(names), lambda labels, _: "neither" if "Too loud" in labels else "Wrong city"
    )
    (category,), server = named(script)
    assert (category.id, category.name) == ("wrong_city", "Wrong city")
    assert "'Too loud' does not fit" in str(asked(server, NAMING)[-1])


@pytest.mark.parametrize("rival", ["near", "far"])
def test_a_name_that_wins_another_categorys_rows_too_is_asked_for_again(rival):
    names = iter(["Semantic slip", "Wrong city", "Near", "Far"])

    def vote(labels, row):
        old, new, _ = labels
        return new if row.startswith("old") or (row.startswith(rival) and "slip" in new) else old

    drafts = draft(), draft("near", meaning=(0.8, 0.6, 0)), draft("far", meaning=(0, 0, 1))
    (category, *_), server = named(namer_script(lambda _: next(names), vote), *drafts)
    assert category.name == "Wrong city"
    assert "'Semantic slip' fits other kinds" in str(asked(server, NAMING)[1])


def test_one_name_is_not_given_twice():
    (one, two), server = named(namer_script(lambda _: "Same"), draft("one"), draft("two"))
    assert (one.name, two.name) == ("Same", "Two")
    assert "already in use" in two.naming_error
    assert ["already in use" in str(facts) for facts in asked(server, NAMING)] == [0, 0, 1]


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Text(json.dumps({"name": "Half", "definition": DEFINITION}), stop="length"), 4),
        (Text(None, stop="refusal"), 2),
        ("not JSON", 4),
        *(({"name": name, "definition": DEFINITION}, 4) for name in ("", "Errors", "Two\nlines")),
        ({"name": "Wrong city", "definition": ""}, 4),
        (Status(404), 1),
    ],
)
def test_a_bad_reply_is_no_name_and_no_secret(reply, calls):
    with llm_server([reply]) as server:
        namer = LlmSession(connect(server.spec()))
        drafts = name_new([draft("one"), draft("two")], namer)
    assert [one.category.name for one in drafts] == ["One", "Two"]
    assert len(server.requests) == calls
    for one, warning in zip(drafts, namer.warnings, strict=True):
        assert one.category.name in warning
        assert one.category.naming_error in warning


def test_a_pattern_needs_a_name_of_its_own_that_passes_the_check():
    names = iter(["Wrong date", "Wrong unit", "Wrong units", "Wrong details", "Too loud", "Untrue"])

    def vote(labels, row):
        old, new, _ = labels
        is_dated = new == "Wrong date" and "rest_0" in row
        return new if is_dated or new in ("Wrong detail", "Untrue") else old

    script = namer_script(lambda _: "Wrong detail", vote, lambda _: next(names))
    (category,), _ = named(script, draft(clusters=6))
    assert [(p.id, p.name) for p in category.sub_flags] == [
        ("wrong_detail/wrong_date", "Wrong date")
    ]
    assert len(category.unnamed_clusters) == 5


def test_a_category_has_six_patterns_at_most():
    numbers = count()
    (category,), _ = named(namer_script(pattern=lambda _: f"P{next(numbers)}"), draft(clusters=8))
    assert (len(category.sub_flags), len(category.unnamed_clusters)) == (6, 2)


@pytest.mark.parametrize(
    ("same", "tracked", "numbers", "calls"),
    [
        (True, False, [0, 1, 0, 2], 1),
        (False, False, [0, 1, 2, 3], 1),
        (True, True, [0, 1, 1, 2], 1),
    ],
)
def test_the_llm_merges_only_near_neighbours_of_one_track(same, tracked, numbers, calls):
    drafts = [
        draft("a", family="inference"),
        draft("b", meaning=(0, 1, 0)),
        draft("c", meaning=(0.8, 0.6, 0)),
        draft("d", meaning=(0, 0, 1)),
    ]
    with llm_server(namer_script(same=same)) as server:
        assert judge_merges(drafts, tracked, LlmSession(connect(server.spec()))).tolist() == numbers
    assert len(asked(server, MERGING)) == calls


def test_all_categories_of_one_offline_fault_are_compared_with_the_largest():
    meanings = (1, 0, 0), (0.6, 0.8, 0), (0.6, 0, 0.8), (0.55, 0.83, 0), (0, 0, 1)
    drafts = [draft(id_, meaning=one) for id_, one in zip("abcde", meanings, strict=True)]
    for colour, one in enumerate(drafts):
        one.category.colour = colour
    for namesake in (1, 2, 4):
        drafts[namesake].category.definition = drafts[0].category.definition
    with llm_server(namer_script(same=True)) as server:
        numbers = judge_merges(drafts, False, LlmSession(connect(server.spec())))
    # The fourth is near only one that has joined another, and the last is too far from the first.
    assert numbers.tolist() == [0, 0, 0, 1, 2]
    pairs = asked(server, MERGING)
    assert [(p["first"]["name"], p["second"]["name"]) for p in pairs] == [("A", "B"), ("A", "C")]
    assert [text[0] for text in pairs[0]["second"]["examples"]] == ["b"] * 3


def test_a_merged_category_is_as_stable_as_its_parts(example, example_result, monkeypatch):
    monkeypatch.setattr("misstep.taxonomy.naming.llm_merging.LEAST_LIKENESS", 0)
    with llm_server(namer_script(lambda _: "One slip", same=True)) as server:
        merged = misstep.discover(example, llm=server.spec()).taxonomy.categories
    apart = example_result.taxonomy.categories
    assert len(merged) < len(apart)
    before, after = (
        np.average([c.stability for c in own], weights=[c.count for c in own])
        for own in (apart, merged)
    )
    assert after == pytest.approx(before, abs=0.02)


def test_a_comparison_that_fails_merges_nothing_and_is_told():
    with llm_server([Status(404)]) as server:
        namer = LlmSession(connect(server.spec()))
        assert judge_merges([draft("a"), draft("b")], False, namer).tolist() == [0, 1]
    assert "did not compare 'A' with 'B'" in namer.warnings[0]


def test_a_name_that_repeats_the_rows_is_marked_with_its_id():
    (category,), _ = named(namer_script(lambda _: "Oslo mix-up"))
    assert category.from_rows == ["id", "name", "annotator_question"]


@pytest.mark.parametrize(
    ("text", "repeated"),
    [
        ("Wrong opening hours", False),
        ("Missing information", False),
        ("Acme confusion", True),
        ("Misquotes zelda", True),
        ("Says 4471", True),
        ("Claims the shop never closes", True),
        ("营业时间有误", True),
    ],
)
def test_what_counts_as_words_of_the_rows(text, repeated):
    shown = ["Acme has other opening hours.", "Wrong: the shop never closes, says Zelda.", "4471"]
    assert repeats(text, [*shown, "Missing the point", "它把营业时间写错了"]) == repeated


def test_a_restated_sample_decides_the_categories(example, example_result, tmp_path):
    offline = example_result.labels
    chosen = offline["category"].eq_missing(example_result.taxonomy.categories[0].id)
    starts = cut(offline.filter(chosen)["evidence"].to_list())

    def fault(text):
        return "arithmetic is wrong" if text in starts else "invents a fact"

    with llm_server(namer_script(restate=fault)) as server:
        result = misstep.discover(example, tmp_path / "out", llm=server.spec(), restate=95)
        assert [len(f["explanations"]) for f in asked(server, RESTATING)] == [10] * 9 + [5]
        assert len(result.taxonomy.categories) == 2
        home = result.labels.filter(chosen)["category"].mode()[0]
        there = result.labels["category"].eq_missing(home)
        assert there.filter(chosen).mean() > 0.8
        assert there.filter(~chosen).mean() < 0.3
        assert result.labels["category"].count() > 0.8 * len(example)
        assert len(misstep.refit(tmp_path / "out").taxonomy.categories) == 2
        assert len(asked(server, RESTATING)) == 20


def test_a_failed_restating_is_told():
    answers = dict.fromkeys(map(str, range(1, 11)), "wrong unit")
    with llm_server([answers, {"1": ""}]) as server:
        namer = LlmSession(connect(server.spec()))
        assert restate([f"Row {n}" for n in range(11)], namer) == ["wrong unit"] * 10 + [None]
    assert "did not restate 1 of 11" in namer.warnings[0]


def test_clusters_are_carried_within_tracks():
    rows = pl.DataFrame({"family": ["grounding"] * 3 + ["inference"]})
    features = np.array([[1, 0], [0, 1], [0.1, 0.9], [1, 0]], np.float32)
    assert extend_to_other_rows(np.array([0, 1]), Points(rows, features, features)).tolist() == [
        0,
        1,
        1,
        2,
    ]


def test_restating_needs_an_llm_and_enough_rows(example):
    with pytest.raises(misstep.MisstepError, match="needs an LLM"):
        misstep.discover(example, restate=100)
    with pytest.raises(misstep.MisstepError, match="at least 50"):
        misstep.discover(example, restate=-1, llm="ollama:any")
