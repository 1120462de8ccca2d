"""Learn the words of the catalogue's kinds. Run it after changing the catalogue or the cues."""

from collections import defaultdict

from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.kind_words import TERMS, fit_terms
from training.examples import read_labelled


def described() -> list[list[str]]:
    """Each kind's texts, phrases and cues. The notes are left out, as their subjects mislead."""
    cues = defaultdict(list)
    for id_, text in read_labelled("cues/*.jsonl"):
        cues[id_].append(text)
    return [[*kind.texts, *kind.words, *cues[id_]] for id_, kind in catalogue().items()]


if __name__ == "__main__":
    fit_terms(described()).write_parquet(TERMS, compression_level=19)
