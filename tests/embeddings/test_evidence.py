"""The fault is found wherever it stands in a grader's praise."""

import polars as pl
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

import misstep
from misstep.embeddings.encoder import choose_encoder
from misstep.embeddings.evidence import find_boilerplate, find_evidence, split_sentences

ENCODER = choose_encoder("english")
PRAISE = [
    "The response is well organised and easy to follow.",
    "The tone suits the audience.",
    "Formatting is clean and consistent throughout.",
    "I compared the response with the reference.",
    "The language is fluent and free of grammatical errors.",
    "The user asked for a short answer.",
    "The vocabulary is precise and professional.",
    "The opening paragraph is clear.",
]
SUM = "It adds 17 and 26 to get 33, but the sum is 43."
INVENTION = "The source never mentions a second vote, so that detail is made up."


def label(texts, taxonomy):
    return misstep.label(pl.DataFrame({"explanation": texts}), taxonomy).labels


def evidence_of(*texts):
    texts = pl.Series(texts)
    return find_evidence(texts, find_boilerplate(texts.head(0)), ENCODER)["evidence"].to_list()


@pytest.mark.parametrize("fault", [SUM, INVENTION])
def test_a_fault_is_the_evidence_wherever_it_stands(example_result, fault):
    texts = [" ".join([*PRAISE[:at], fault, *PRAISE[at:] * 8]) for at in range(len(PRAISE) + 1)]
    labels = label([fault, *texts], example_result)
    assert labels["evidence"].unique().to_list() == [fault]
    assert labels["category"].n_unique() == 1
    assert labels["category"][0] == {SUM: "arithmetic_slip"}.get(fault, "groundedness_violation")


def test_a_fault_told_in_several_sentences_is_kept_whole():
    fault = (
        f"{SUM} It then forgets the delivery charge. The discount is also applied twice. "
        "Finally it rounds down where it should have rounded up."
    )
    assert evidence_of(" ".join([*PRAISE[:4], fault, *PRAISE[4:]])) == [fault]


def test_faults_far_apart_are_both_kept():
    assert evidence_of(" ".join([SUM, *PRAISE, INVENTION])) == [f"{SUM} {INVENTION}"]


def test_a_comparison_in_markdown_gives_the_difference_and_not_the_headings():
    difference = "The submission says 40 metres, but the expert answer is 25 metres."
    text = f"""I will compare the two answers step by step.
    1. **The question**:
       - A diver descends from a boat and stops at a reef.
    2. **Expert answer**: The expert gives a depth of 25 metres.
    3. **Comparison**:
       {difference}
    GRADE: I"""
    assert evidence_of(text) == [difference]


@pytest.mark.parametrize(
    "text",
    [
        "The recipe serves four. The step doubles it for six guests.",
        "Die Summe ist falsch. Es sind nur drei Kisten. Der Rest stimmt. Das Ergebnis fehlt.",
        "算错了。应该是五。后面也不对。单位漏了。",
    ],
)
def test_a_plain_explanation_is_kept_whole_in_any_language(text):
    assert evidence_of(text)[0].replace(" ", "") == text.replace(" ", "")


def test_a_note_that_looks_neutral_is_found_among_sentences_that_the_corpus_repeats():
    notes = [
        f"Shelf {number} holds the atlases. Row {number} is by the door." for number in range(12)
    ]
    texts = pl.Series(
        [" ".join([*PRAISE[at % 8 :], n, *PRAISE[: at % 8]]) for at, n in enumerate(notes)]
    )
    assert find_evidence(texts, find_boilerplate(texts), ENCODER)["evidence"].to_list() == notes


def test_a_fault_that_the_corpus_repeats_is_kept_where_it_is_the_only_one():
    asks = [f"User {letter} asked for a short answer." for letter in "ABCDEFGHIJKL"]
    texts = pl.Series([" ".join([ask, *PRAISE, SUM]) for ask in asks])
    assert all(
        SUM in text for text in find_evidence(texts, find_boilerplate(texts), ENCODER)["evidence"]
    )


@pytest.mark.parametrize(
    "lead_in",
    [
        "However, it’s worth noting that",
        "The only potential area for improvement is that",
        "No; I would point out, though, that",
        "A good start, but",
        "nit:",
        "[Major]",
        "- **Step 3**:",
    ],
)
def test_a_lead_in_is_no_part_of_the_evidence(example_result, lead_in):
    led, bare = label([f"{lead_in} i{SUM[1:]}", SUM], example_result).rows(named=True)
    assert (led["evidence"], led["confidence"]) == (SUM, bare["confidence"])


@pytest.mark.parametrize(
    "text",
    [
        "The unit error is that metres were read as feet.",
        "No mention that the vote was held twice.",
        "The problem with the ending is that it is abrupt.",
        "That total counts the tax twice.",
        "However, miscounted.",
    ],
)
def test_opening_words_that_may_tell_of_the_fault_are_kept(example_result, text):
    assert label([text], example_result)["evidence"][0] == text


def test_a_short_explanation_loses_its_praise(example_result):
    assert label([f"{PRAISE[0]} {SUM}"], example_result)["evidence"][0] == SUM


@pytest.mark.parametrize(
    ("opener", "kept"),
    [("Let me evaluate this step by step.", False), ("Tone.", True), ("It is off topic.", True)],
)
def test_a_short_explanation_loses_a_stock_sentence_unless_it_may_be_the_fault(opener, kept):
    texts = pl.Series([f"{opener} It adds {n} and 1 wrongly." for n in range(20)] + [SUM] * 20)
    evidence = find_evidence(texts, find_boilerplate(texts), ENCODER)["evidence"]
    assert evidence[0] == f"{opener} " * kept + "It adds 0 and 1 wrongly."


def test_praise_alone_is_no_mistake(example_result):
    labels = label([" ".join(PRAISE)], example_result)
    assert labels["unassigned_reason", "evidence", "categories"].row(0) == ("no_error", None, [])


def test_two_faults_get_two_categories_and_one_gets_one(example_result):
    one = f"{SUM} It also miscalculates 6 times 7 as 41."
    both, single = label([f"{SUM} {INVENTION}", one], example_result)["categories"].to_list()
    assert sorted(both) == ["arithmetic_slip", "groundedness_violation"]
    assert single == ["arithmetic_slip"]


def test_buried_explanations_are_grouped_as_bare_ones_are(example, example_result):
    padding = pl.read_ndjson(ROOT / "benchmarks/quality/critiques/padding.jsonl")["text"]
    texts = [
        " ".join([*around[:5], text, *around[5:]])
        for seed, text in enumerate(example["explanation"])
        for around in [padding.sample(8, seed=seed).to_list()]
    ]
    buried = misstep.discover(pl.DataFrame({"explanation": texts})).labels["category"]
    assert buried.eq_missing(example_result.labels["category"]).mean() > 0.8


def test_scores_with_no_threshold_stop_a_run_that_would_cluster_praise(example):
    praise = [f"{one} {other}" for one in PRAISE[:3] for other in PRAISE[4:]] * 2
    faults = example["explanation"].head(40).to_list()
    rows = pl.DataFrame({"explanation": praise + faults, "score": [0.9] * 24 + [0.2, 0.4] * 20})
    with pytest.raises(misstep.MisstepError, match="--pass-at-least"):
        misstep.discover(rows)
    assert misstep.discover(rows.tail(40)).labels["category"].count() > 30
    graded = misstep.discover(rows, columns=misstep.Columns(pass_at_least=0.5))
    assert graded.taxonomy.unassigned["faithful"] == 24


def test_sentences_end_where_a_reader_would_end_them():
    text = 'It costs $3.50, e.g. per kg. He said "No." Then\n- a bullet\n算错了。应该是五。'
    assert split_sentences(pl.Series([text]))["sentence"].to_list() == [
        "It costs $3.50, e.g. per kg.",
        'He said "No."',
        "Then",
        "- a bullet",
        "算错了。",
        "应该是五。",
    ]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PRAISE, SUM, INVENTION]), min_size=1, max_size=14))
def test_evidence_is_the_explanations_own_sentences(example_result, sentences):
    evidence = label([" ".join(sentences)], example_result)["evidence"][0]
    if SUM in sentences or INVENTION in sentences:
        assert SUM in evidence or INVENTION in evidence
        assert set(split_sentences(pl.Series([evidence]))["sentence"]) <= set(sentences)
