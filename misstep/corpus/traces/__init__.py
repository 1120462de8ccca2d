"""Steps and turns: as rows for a corpus, and as whole traces for judges and scorers."""

from misstep.corpus.traces.nesting import Nesting, spread_steps

__all__ = ["Nesting", "spread_steps"]
