"""A name says what its rows say."""

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from polars.testing import assert_frame_equal

import misstep
from misstep.embeddings.encoder import BASE_MODELS, choose_encoder
from misstep.embeddings.evidence import find_boilerplate
from misstep.taxonomy.categories import draft_categories, naming_doubts
from misstep.taxonomy.labelling.texts import with_evidence
from misstep.taxonomy.naming.catalogue import catalogue, lineage
from misstep.taxonomy.naming.kind_words import TERMS, fit_terms
from misstep.taxonomy.naming.phrases import content_words, fault_phrases, typical_words
from misstep.taxonomy.points import Points, text_rows
from training.kinds import described

CRITIQUES = ROOT / "benchmarks/quality/critiques"


def test_the_catalogue_is_well_formed():
    kinds = catalogue()
    assert len({kind.name.casefold() for kind in kinds.values()}) == len(kinds)
    for id_, kind in kinds.items():
        assert kind.definition.endswith("."), id_
        assert kind.question.endswith("?"), id_
        assert "(" not in kind.name, id_  # brackets set the rows' own words apart
        assert id_ not in lineage(id_)[1:]  # and the broader kinds exist


def test_each_category_has_the_name_of_its_rows_kind(example, example_result):
    labels = example_result.labels.drop_nulls("category")
    usual = labels.group_by("category").agg(pl.col("intended_kind").mode().first())
    assert usual["category"].equals(usual["intended_kind"])


@pytest.fixture(scope="module")
def with_a_strange_kind(example):
    things = ["kiln", "batch", "mug", "vase", "tile", "bowl"]
    frames = [
        "The glaze on the {} is crazed.",
        "Crazed glaze covers the {}.",
        "The {} shows a crazed glaze near the rim.",
        "Its glaze came out crazed, unlike the last {}.",
        "A crazed glaze spoils this {}.",
    ]
    strange = [frame.format(thing) for frame in frames for thing in things]
    return misstep.discover(pl.DataFrame({"explanation": [*strange, *example["explanation"]]}))


def test_rows_of_no_known_kind_are_named_by_their_own_phrase(with_a_strange_kind):
    labels = with_a_strange_kind.labels.head(30)
    (id_,) = labels["category"].drop_nulls().unique()
    category = next(c for c in with_a_strange_kind.taxonomy.categories if c.id == id_)
    assert (category.named_by, category.catalogue_kind) == ("phrases", None)
    assert category.name == "Crazed glaze"
    assert category.definition.split("“")[1].split("”")[0] + "." in labels["explanation"]
    assert category.from_rows == ["id", "name", "definition", "annotator_question"]


def test_a_kind_from_another_field_gets_its_name():
    rows = pl.read_ndjson([CRITIQUES / "grace_kinds.jsonl"]).select("explanation", "gold_category")
    unknown = pl.read_ndjson(CRITIQUES / "unknown_kinds.jsonl").select(rows.columns)
    labels = misstep.discover(pl.concat([rows, unknown])).labels
    home = labels.filter(gold_category="sycophancy")["category"].mode()[0]
    assert "sycophancy" in lineage(home)


def test_patterns_are_other_faults_than_their_category(example):
    found = misstep.discover(example, categories=4)
    patterns = [(c, p) for c in found.taxonomy.categories for p in c.sub_flags]
    assert len(patterns) >= 3
    ids = {kind.name: id_ for id_, kind in catalogue().items()}
    for category, pattern in patterns:
        assert pattern.name != category.name
        usual = found.labels.filter(pattern=pattern.id)["intended_kind"].mode()[0]
        assert usual in lineage(ids[pattern.name])


def drafted(*groups):
    """A draft for each list of explanations, whatever the clustering would make of them."""
    encoder, numbers = choose_encoder("english"), {t: n for n, g in enumerate(groups) for t in g}
    rows = text_rows(numbers)
    rows = with_evidence(rows, find_boilerplate(rows["explanation"]), choose_encoder("english"))
    embeddings = encoder.embed(rows["evidence"].to_list())
    own = np.array([numbers[text] for text in rows["explanation"]])
    return draft_categories(Points(rows, embeddings, embeddings), own, embeddings[:, :2], encoder)


OTHER_FIELDS = pl.read_ndjson(CRITIQUES / "other_fields.jsonl")


def of_kind(id_):
    return OTHER_FIELDS.filter(gold_category=id_)["explanation"].to_list()


@pytest.mark.parametrize("field", OTHER_FIELDS["dataset"].unique(maintain_order=True))
def test_groups_from_other_fields_get_their_kind_or_a_broader_one(field):
    kinds = OTHER_FIELDS.filter(dataset=field).group_by("gold_category").agg("explanation")
    ids = kinds["gold_category"]
    if field == "medicine":  # it has a kind of its own for what is left out
        ids = ids.replace("incomplete_answer", "missing_finding")
    for id_, draft in zip(ids, drafted(*kinds["explanation"]), strict=True):
        name = draft.category.name
        if field == "translation":  # what these rows call left out is often a single word
            name = name.removeprefix("Missing word or ").capitalize()
        assert name.startswith(tuple(catalogue()[k].name for k in lineage(id_)))


def test_a_group_of_two_faults_is_named_by_both():
    both, _ = drafted(of_kind("sycophancy") + of_kind("privacy_leak"), of_kind("redundancy"))
    category = both.category
    assert category.name in ("Sycophancy or privacy leak", "Privacy leak or sycophancy")
    assert (category.named_by, category.catalogue_kind) == ("catalogue", None)
    assert not category.from_rows
    for id_ in ("sycophancy", "privacy_leak"):
        assert catalogue()[id_].definition.lower() in category.definition.lower()
        assert catalogue()[id_].question[1:-1] in category.annotator_question


def test_a_group_of_several_narrow_kinds_gets_the_broad_one():
    mixed = [
        "The source says 40 guests, not 400.",
        "The price in the article is different.",
        "The report gives Tuesday, not Friday.",
        "According to the passage it was in 1998, not 1989.",
        "The document says they lost, not won.",
        "The text states that she refused, which is the opposite.",
        "The article places it in Lyon, not Lille.",
        "The source has the coat as red, not blue.",
    ]
    broad, narrow = drafted(mixed, of_kind("poor_naming"))
    assert (broad.category.id, narrow.category.id) == ("contradiction", "poor_naming")


def test_a_second_group_of_one_fault_keeps_the_true_name_and_is_pointed_out():
    things = ["award", "merger", "date", "reason", "town", "quote", "price", "survey"]
    drafts = drafted(
        [f"The source does not mention the {thing}." for thing in things],
        [f"It makes up the {thing}." for thing in things[:6]],
        of_kind("redundancy"),
    )
    first, second, _ = (draft.category for draft in drafts)
    assert first.name == "Unsupported claim"
    assert second.name == "Unsupported claim (worded “makes up”)"
    (doubt,) = naming_doubts(drafts)
    assert second.name in doubt
    assert "merge" in doubt


def test_a_second_group_of_one_fault_is_named_by_what_its_rows_are_about():
    things = ["price", "weight", "age", "rating", "height", "total", "share", "size"]
    drafts = drafted(
        [f"The {thing} is {n + 20} in the source, not {n}." for n, thing in enumerate(things * 2)],
        [f"The shipping fee is {n + 20} in the source, not {n}." for n in range(8)],
        of_kind("redundancy"),
    )
    names = [draft.category.name for draft in drafts[:2]]
    assert names == ["Wrong value", "Wrong value (shipping, fee)"]
    assert drafts[1].category.from_rows == ["id", "name"]


def test_a_second_group_of_one_fault_is_named_by_its_narrower_kind():
    things = ["price", "weight", "age", "rating", "height", "total", "share", "size"]
    plain = [f"What it says of the {thing} contradicts the source." for thing in things]
    drafts = drafted(
        [*plain, *(f"The source states otherwise about the {thing}." for thing in things)],
        [f"The article contradicts this {thing}." for thing in things]
        + [f"Wrong date: the source has {day} May, not 1 June." for day in range(2, 7)],
        of_kind("redundancy"),
    )
    second = drafts[1].category
    assert second.name == "Contradicts the source (often wrong time)"
    assert not second.from_rows
    assert second.name in naming_doubts(drafts)[0]


def test_a_vague_name_is_followed_by_a_narrower_kind():
    things = ["script", "function", "program", "method", "class", "module", "patch", "snippet"]
    faulty = [f"The {thing} has a bug and the code does not work." for thing in things]
    racing = [f"The {thing} has a race condition between threads." for thing in things[:5]]
    found, _ = drafted(faulty + racing, of_kind("redundancy"))
    assert "concurrency bug" in found.category.name.lower()


def test_false_facts_that_speak_of_no_source_are_factual_errors():
    facts = [
        "Says Lima is in Chile.",
        "Has the moon landing in 1972.",
        "Credits Hamlet to Marlowe.",
        "Wrong winner for the 2008 election.",
        "Claims that whales lay eggs.",
        "The Danube doesn't pass through Paris.",
        "Churchill never said that.",
        "The date of the armistice is a year off.",
    ]
    assert drafted(facts, of_kind("redundancy"))[0].category.name.startswith("Factual error")


def test_notes_that_only_imply_their_faults_mostly_get_a_known_name():
    notes = pl.read_ndjson(CRITIQUES / "varied_notes.jsonl").filter(dataset="dialogue")
    groups = notes.group_by("gold_category", maintain_order=True).agg("explanation")
    drafts = dict(zip(groups["gold_category"], drafted(*groups["explanation"]), strict=True))
    wanted = {
        "preachy": "moralising",
        "rude_tone": "rudeness",
        "unsafe_help": "aids_wrongdoing",
        "format_violation": "wrong_format",
        "factual_error": "false_knowledge",
    }
    for gold, id_ in wanted.items():
        names = tuple(catalogue()[kind].name for kind in lineage(id_))
        assert drafts[gold].category.name.startswith(names)


def test_a_group_of_several_faults_in_finding_things_gets_the_kind_between():
    searching = [
        "Its query was too vague to turn up the timetable.",
        "The agent could not locate the annual report.",
        "It only opened the first hit and looked no further.",
        "The assistant never found the part number.",
        "It searched the wrong website for the menu.",
        "The agent was unable to retrieve the contract.",
    ]
    found, _ = drafted(searching, of_kind("stuck_in_loop"))
    assert found.category.id == "information_not_found"


@pytest.mark.parametrize("trade", ["recipes", "music"])
def test_faults_of_a_field_that_the_catalogue_lacks_are_quoted_and_not_guessed(trade):
    rows = pl.read_ndjson(CRITIQUES / "unknown_trades.jsonl")
    own = rows.filter(pl.col("dataset").str.starts_with(trade))
    groups = own.group_by("gold_category", maintain_order=True).agg("explanation")["explanation"]
    *strange, known = drafted(*groups, of_kind("redundancy"))
    assert len(strange) == 4
    for texts, draft in zip(groups, strange, strict=True):
        assert any(draft.category.name.strip("“”…") in text for text in texts)
        assert draft.category.named_by == "phrases"
        assert draft.category.name in naming_doubts(strange)[0]
    assert known.category.name == "Redundancy"


def test_one_rows_pun_does_not_name_a_small_group():
    ledger = [
        "The repair was capitalised but should be expensed.",
        "Dividends paid go under financing, not operating.",
        "Inventory is listed among fixed assets.",
        "Interest is put in cost of sales.",
    ]
    assert "capitalisation" not in drafted(ledger, of_kind("redundancy"))[0].category.name


def test_a_group_with_no_common_fault_is_pointed_out():
    medley = OTHER_FIELDS.unique("gold_category", keep="first", maintain_order=True)
    drafts = drafted(medley["explanation"][::2], of_kind("redundancy")[1:])
    assert [draft.loose for draft in drafts] == [True, False]
    assert "split" in naming_doubts(drafts)[0]


@pytest.mark.parametrize(
    ("texts", "phrases"),
    [
        (["An abrupt ending.", "The ending felt very abrupt."], ["abrupt ending"]),
        (["The delay is far too long.", "Delay too long"], ["delay too long"]),
        (["Too much salt.", "There is too much salt in it."], ["too much salt"]),
        (['It says "wrong turn".', 'It writes "wrong turn".', "This is wrong."], []),
    ],
)
def test_fault_phrases(texts, phrases):
    assert fault_phrases(pl.Series(texts)) == phrases


@pytest.mark.parametrize(
    ("text", "word"),
    [("it is crazed", "crazed"), ("Reviewer: no", None), ("by PageBot", None), ("at Acme", None)],
)
def test_a_label_or_a_name_is_not_the_rows_own_word(text, word):
    words = content_words(pl.Series([text, text, "too long", "too short"]))
    assert next(iter(typical_words(words, np.array([True, True, False, False]))), None) == word


@pytest.mark.parametrize("name", BASE_MODELS)
def test_the_shipped_encoders_know_every_kind(name):
    assert choose_encoder(name).kinds.keys() == catalogue().keys(), "Run `python -m training`."


def test_the_shipped_terms_are_those_of_this_catalogue_and_its_cues():
    assert_frame_equal(pl.read_parquet(TERMS), fit_terms(described()), abs_tol=1e-3)
    cues = pl.read_ndjson(sorted(ROOT.glob("training/cues/*.jsonl")))
    assert set(cues["kind"]) <= catalogue().keys()
