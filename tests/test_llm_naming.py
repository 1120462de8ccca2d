"""Naming by an LLM, over real HTTP."""

import itertools
import json

import pytest
from llm_server import Status, Text, llm_server

import misstep


def naming(name):
    return {
        "name": name,
        "definition": "The step goes wrong in one particular way.",
        "annotator_question": "Does the step go wrong in that way?",
        "family": "grounding",
    }


def answering(name_reply):
    return lambda r: {"same_mistake": False} if "same_mistake" in str(r.schema) else name_reply()


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_llm_names_every_category_in_few_calls(example, example_result, provider):
    numbers = itertools.count()
    with llm_server(answering(lambda: naming(f"Fault {next(numbers)}"))) as server:
        result = misstep.discover(example, llm=server.spec(provider=provider))
    categories = result.taxonomy.categories
    assert {c.name for c in categories} == {f"Fault {n}" for n in range(len(categories))}
    assert {c.named_by for c in categories} == {"llm"}
    assert result.taxonomy.made.llm_calls == len(server.requests) <= 1.5 * len(categories)
    assert result.labels["category"].equals(example_result.labels["category"])
    assert set(json.loads(server.requests[-1].prompt)) >= {"keywords", "explanations", "rivals"}


@pytest.mark.parametrize(
    "reply",
    [
        Text(json.dumps(naming("Half a name")), stop="length"),
        Text(None, stop="refusal"),
        "not JSON",
        naming(""),
        naming("Name"),
        naming("Two\nlines"),
        Status(404),
    ],
)
def test_a_bad_reply_is_no_name_and_no_secret(example, reply):
    with llm_server([reply]) as server:
        result = misstep.discover(example.head(90), llm=server.spec())
    for category in result.taxonomy.categories:
        assert category.named_by != "llm"
        assert category.naming_error
        assert any(category.name in note for note in result.notes)


def test_one_name_is_not_given_twice(example):
    with llm_server(answering(lambda: naming("Same"))) as server:
        categories = misstep.discover(example, llm=server.spec()).taxonomy.categories
    assert [c.name for c in categories if c.named_by == "llm"] == ["Same"]
    assert (
        sum("already in use" in (c.naming_error or "") for c in categories) == len(categories) - 1
    )


def test_the_llm_merges_only_near_neighbours(example_result):
    import numpy as np

    from misstep.llm import connect
    from misstep.taxonomy.naming import Draft
    from misstep.taxonomy.naming.llm_naming import Namer, judge_merges

    drafts = [Draft(category, "inference") for category in example_result.taxonomy.categories[:4]]
    meanings = np.array([[1, 0, 0], [0, 1, 0], [0.8, 0.6, 0], [0, 0, 1]], np.float32)
    with llm_server([{"same_mistake": True}]) as server:
        numbers = judge_merges(drafts, meanings, False, Namer(connect(server.spec())))
    assert numbers.tolist() == [0, 1, 0, 2]
    assert len(server.requests) == 1
