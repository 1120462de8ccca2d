"""From 1,500 rows up, a student labels in the encoder's place."""

from dataclasses import replace

import polars as pl
import pytest
from conftest import ROOT

import misstep
from misstep.embeddings.encoder import Encoder
from misstep.embeddings.student import no_student
from misstep.runner import DIRECT
from misstep.taxonomy import sample
from misstep.taxonomy.labelling.shards import label_distinct
from misstep.taxonomy.points import text_rows

KINDS = ["groundedness_violation", "incomplete_answer", "redundancy", "carried_forward"]
VERDICT = ["category", "pattern", "confidence", "unassigned_reason"]
WRITTEN = pl.read_ndjson(sorted(ROOT.glob("training/critiques/*.jsonl"))).filter(
    pl.col("text").str.len_chars() < 250
)


def texts_of(kind):
    return WRITTEN.filter(kind=kind)["text"].shuffle(seed=0)


@pytest.fixture(scope="module")
def rows():
    """Each kind's critiques in many variants, but for the first 20, which stay unseen."""
    parts = []
    for kind in KINDS:
        texts = texts_of(kind)[20:]
        varied = [f"Step {n}: {texts[n % len(texts)]}" for n in range(500)]
        parts.append(pl.DataFrame({"explanation": varied}))
    return pl.concat(parts)


@pytest.fixture(scope="module")
def found(rows, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "SAMPLE_ROWS", 1_500)
        return misstep.discover(rows, tmp_path_factory.mktemp("student"))


def test_the_student_spares_the_encoder_and_a_label_depends_on_its_row_alone(
    rows, found, monkeypatch
):
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda e, t: embedded.extend(t) or embed(e, t))
    labels = misstep.label(rows[::7], found.folder).labels
    assert labels[VERDICT].equals(found.labels[::7][VERDICT])
    assert len(embedded) < len(labels) / 10


def test_unseen_rows_mostly_get_the_encoders_category(found):
    unseen, fast = (
        text_rows(text for kind in KINDS for text in texts_of(kind)[:20]),
        found.classifier,
    )
    exact = replace(fast, space=replace(fast.space, student=no_student(384)))
    ours, theirs = (label_distinct(unseen, c, DIRECT)["category"] for c in (fast, exact))
    assert ours.eq_missing(theirs).mean() > 0.85


def test_rows_that_state_no_mistake_are_still_left_out(found):
    expected = {
        "This is wrong.": "no_diagnosis",
        "I think that this answer is not right at all.": "no_diagnosis",
        "This step is correct, no problems found.": "no_error",
        "The reasoning is sound. Every step is correct and clearly explained.": "no_error",
        "这一步的计算结果不对，应该是五十六。": "other_language",
    }
    labels = misstep.label(pl.DataFrame({"explanation": list(expected)}), found).labels
    assert labels["unassigned_reason"].to_list() == list(expected.values())


def test_a_kind_that_the_student_never_saw_becomes_a_category_and_is_recognised(found):
    texts = pl.DataFrame({"explanation": texts_of("arithmetic_slip")[:80]})
    new = [category.id for category in misstep.ingest(texts[:50], found.folder).new_categories]
    assert misstep.load(found.folder).labels["category"].tail(50).is_in(new).sum() >= 40
    assert misstep.label(texts[50:], found.folder).labels["category"].is_in(new).sum() >= 24
