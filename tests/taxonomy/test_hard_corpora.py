"""Corpora that break clustering tools end in a sound result or a plain refusal."""

import random
import string

import polars as pl
import pytest
from conftest import ROOT

import misstep
from misstep.corpus.tools.assertions import stock_sentence
from misstep.evaluation.agreement import agreement

CRITIQUES = ROOT / "benchmarks/quality/critiques"


def discover(texts):
    result = misstep.discover(pl.DataFrame({"explanation": list(texts)}))
    assert result.report.html()
    return result


def jumbles(words, rows=300):
    rng = random.Random(0)
    return [" ".join(rng.choices(words, k=rng.randint(5, 14))) for _ in range(rows)]


@pytest.fixture(scope="module")
def languages():
    return pl.read_ndjson(CRITIQUES / "languages.jsonl")


def test_too_few_distinct_rows_are_refused(example):
    for texts, found in ((example["explanation"][:5], 5), (["The sum is off by two."] * 80, 1)):
        with pytest.raises(misstep.MisstepError, match=f"at least 10 .* of which {found} differ"):
            discover(texts)


@pytest.mark.parametrize("start", range(0, 60, 12))
def test_the_dozen_failures_of_a_small_run_work(example, start):
    result = discover(example["explanation"][start : start + 12])
    assert result.labels["category"].count() >= 6  # most have a kind to themselves


def test_thirty_rows_work(example):
    result = discover(example["explanation"][:30])
    assert result.labels["category"].count() >= 25
    assert 2 <= len(result.taxonomy.categories) <= 10


def test_many_repeats_get_their_own_name_and_drown_nothing(example):
    repeated = "The request timed out because the website was blocked by a captcha."
    labels = discover([*example["explanation"][:200], *[repeated] * 500]).labels
    assert labels["category"][200:].unique().to_list() == ["external_blocker"]
    found = labels["category"][:200].to_list()
    assert agreement(found, example["intended_kind"][:200].to_list()).ami > 0.6


@pytest.mark.parametrize("others", [0, 20, 300])
def test_each_stock_assertion_gets_its_own_category(example, others):
    copies = {"regex": 40, "contains": 16, "equals": 9, "is-json": 6, "latency": 6}
    stock = [stock_sentence(kind) for kind, count in copies.items() for _ in range(count)]
    labels = discover([*stock, *example["explanation"][:others]]).labels
    assert labels["category"][: len(stock)].drop_nulls().n_unique() == len(copies)


def test_rows_with_no_words_are_left_out_and_counted(example):
    blanks = [None, "", "  ", "x", "?!", "...", "N/A", "none", "-"]
    result = discover([*example["explanation"][:60], *blanks])
    assert result.labels["category"][60:].count() == 0
    unassigned = result.taxonomy.unassigned
    assert unassigned["empty"] + unassigned["placeholder"] == len(blanks)


def test_mixed_languages_are_grouped_by_mistake(languages):
    result = discover(languages["explanation"])
    found = result.labels["category"].to_list()
    assert "multilingual" in result.taxonomy.made.encoder
    assert agreement(found, languages["gold_category"].to_list()).ami > 0.5
    assert agreement(found, languages["dataset"].to_list()).ami < 0.05


def test_chinese_gets_chinese_keywords(languages):
    result = discover(languages.filter(dataset="zh")["explanation"])
    keywords = [word for category in result.taxonomy.categories for word in category.keywords]
    assert keywords
    assert all("\u4e00" <= word[0] <= "\u9fff" and " " not in word for word in keywords)
    assert result.labels["category"].is_null().mean() < 0.2


def test_code_and_latex_are_read():
    rng = random.Random(0)
    pairs = [rng.sample(range(2, 99), 2) for _ in range(40)]
    sums = [rf"$\frac{{{a}}}{{1}} \times {b} = {a * b}$, not ${a * b + 2}$." for a, b in pairs]
    bugs = [f"`for i in range({a}): xs[i + {b}]` raises IndexError." for a, b in pairs]
    found = discover(sums + bugs).labels["category"].to_list()
    assert found == ["arithmetic_slip"] * 40 + ["index_error"] * 40


def test_one_kind_is_one_category():
    rows = pl.read_ndjson(CRITIQUES / "grace_kinds.jsonl").filter(
        gold_category="overreaching_claim"
    )
    largest = discover(rows["explanation"]).taxonomy.categories[0]
    assert largest.id == "overreaching_claim"
    assert largest.count > 0.8 * len(rows)


def test_one_family_leaves_the_other_empty():
    rows = pl.read_ndjson(CRITIQUES / "grace_kinds.jsonl").filter(gold_family="inference")
    families = discover(rows["explanation"]).taxonomy.families
    assert [(f.id, bool(f.categories)) for f in families] == [
        ("inference", True),
        ("grounding", False),
    ]


NOUNS = (
    "apple river window candle tiger pencil cloud marble garden violin blanket ladder ocean pepper "
    "saddle tunnel walnut mirror basket comet feather harbour island jacket kettle lemon meadow"
)
STOP_WORDS = "the of and to a in it is was for on as at by an be or if so but this that with"


@pytest.mark.parametrize(
    "words",
    [
        NOUNS.split(),
        STOP_WORDS.split(),
        ["".join(random.Random(n).choices(string.ascii_lowercase, k=6)) for n in range(900)],
    ],
    ids=["nouns", "stop words", "letters"],
)
def test_text_with_no_structure_gets_no_categories(words):
    with pytest.raises(misstep.MisstepError, match="say what went wrong"):
        discover(jumbles(words))


@pytest.mark.parametrize("field", ["agent_traces", "code_review", "crowd_text"])
def test_words_that_meet_by_chance_do_not_make_the_groups(field):
    rows = pl.read_ndjson(CRITIQUES / "varied_notes.jsonl").filter(dataset=field)
    result = discover(rows["explanation"])
    assert result.classifier.space.word_weight < 0.6
    found = agreement(result.labels["category"].to_list(), rows["gold_category"].to_list())
    assert found.ami > 0.25
