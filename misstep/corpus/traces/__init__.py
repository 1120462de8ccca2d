"""Reads traces, either as one row per step (for a corpus) or whole (for judges and scorers)."""

from misstep.corpus.traces.nesting import Nesting, spread_steps

__all__ = ["Nesting", "spread_steps"]
