"""Reads every supported input into one table of rows."""

from misstep.corpus.read import read_corpus
from misstep.corpus.sources import Source
from misstep.corpus.verdicts import threshold_refusal

__all__ = ["Source", "read_corpus", "threshold_refusal"]
