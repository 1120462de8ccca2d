"""The training text, and the ways in which it is varied from one epoch to the next."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from misstep.schema.rows import NO_MISTAKE
from misstep.taxonomy.naming.catalogue import catalogue

HERE = Path(__file__).parent
INHERITED = "carried_forward"
JUMBLES, VERDICTS = 480, 800
WHOLES = "answer response reply output text step solution result summary story essay code attempt"
BAD = ("wrong", "incorrect", "bad", "not right", "not correct", "poor", "no good", "unacceptable")
VERDICT_FORMS = ("The {0} is {1}", "This {0} is {1}.", "{0} is {1}", "I think the {0} is {1}.")
FRAMED_SHARE = 0.15
PADDED_SHARE = 0.3  # of the notes


class Example(NamedTuple):
    kinds: tuple[str, ...]  # the main one first
    text: str
    exact: bool = False  # its writer chose among all kinds, so no narrower one fits


def read_labelled(pattern: str) -> list[tuple[str, str]]:
    """The kind and the text of each row."""
    return pl.read_ndjson(sorted(HERE.glob(pattern))).select("kind", "text").rows()


def read_notes() -> list[Example]:
    """Explanations of every kind in the catalogue. Some state two."""
    notes = pl.read_ndjson(sorted(HERE.glob("notes/*.jsonl"))).select("kinds", "text").rows()
    described = [(id_, text) for id_, kind in catalogue().items() for text in kind.texts]
    notes += [([kind], text) for kind, text in described + read_labelled("cues/*.jsonl")]
    return [Example(tuple(kinds), text, exact=True) for kinds, text in notes]


def one_epoch(rng: random.Random) -> Iterator[Example]:
    """Real critiques retell the step and list its consequences. Neither changes the kind."""
    critiques = read_labelled("critiques/*.jsonl")
    frames = pl.read_ndjson(HERE / "frames.jsonl").select("place", "text").rows()
    before, after = (_texts(frames, place) for place in ("before", "after"))
    inherited = _texts(critiques, INHERITED)

    def sometimes(texts: list[str], share: float = FRAMED_SHARE) -> list[str]:
        return [rng.choice(texts)] if rng.random() < share else []

    for kind, text in critiques:
        # A fault stays the root cause, whatever is then said of the steps that build on it.
        parts = [*sometimes(before), text, *sometimes(after), *sometimes(inherited)]
        yield Example((kind,), text if kind in NO_MISTAKE else " ".join(parts))
    for kind, name in read_labelled("names.jsonl"):
        yield Example((kind,), name)
        if kind not in NO_MISTAKE:  # a name that is given outweighs all that is said around it
            opening = rng.sample([f"{name.capitalize()}.", rng.choice(before)], 2)
            parts = [*opening, *sometimes(after, 0.5), *sometimes(inherited, 0.5)]
            yield Example((kind,), " ".join(parts))
    yield from _padded(read_notes(), rng)
    yield from _jumbles(critiques, rng)
    yield from _verdicts(rng)


def _texts(rows: list[tuple[str, str]], label: str) -> list[str]:
    return [text for own, text in rows if own == label]


def _padded(notes: list[Example], rng: random.Random) -> Iterator[Example]:
    """Evidence may keep a sentence of praise or retelling, which must not change the kind."""
    sentences = pl.read_ndjson(sorted(HERE.glob("sentences/*.jsonl")))
    padding = sentences.filter(pl.col("role").is_in(["neutral", "praise"]))["text"].to_list()
    for note in notes:
        if note.kinds[0] not in NO_MISTAKE and rng.random() < PADDED_SHARE:
            fault = note.text if note.text[-1] in ".!?" else f"{note.text}."
            note = note._replace(text=" ".join(rng.sample([fault, rng.choice(padding)], 2)))
        yield note


def _jumbles(critiques: list[tuple[str, str]], rng: random.Random) -> Iterator[Example]:
    """Words in no order state no mistake. Untaught, the encoder would hear one in them."""
    words = [word for _, text in critiques for word in text.lower().split()]
    content = sorted({word for word in words if word.isalpha()})
    letters = ["".join(rng.sample(word, len(word))) for word in content]
    for pool in rng.choices([words, content, content, letters], k=JUMBLES):
        yield Example(("no_diagnosis",), " ".join(rng.choices(pool, k=rng.randint(6, 24))))


def _verdicts(rng: random.Random) -> Iterator[Example]:
    """Untaught, the encoder would take "The code is wrong" for its field's commonest mistake."""
    for _ in range(VERDICTS):
        text = rng.choice(VERDICT_FORMS).format(rng.choice(WHOLES.split()), rng.choice(BAD))
        yield Example(("no_diagnosis",), text)
