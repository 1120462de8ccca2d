"""What an evaluation returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Benchmark = Literal["grace", "retraceqa", "bonafide", "labels", "accuracy"]


@dataclass(frozen=True)
class Score:
    """A value and its 95% interval. None where the data cannot give one."""

    value: float | None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Evaluation:
    benchmark: Benchmark
    scores: dict[str, Score]  # the mean over datasets, for a benchmark that has them
    counts: dict[str, int]
    datasets: dict[str, dict[str, Score]] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    threshold: float | None = None  # the one that turned scores into verdicts
    notes: tuple[str, ...] = ()
    tracks: dict[str, dict[str, Score]] = field(default_factory=dict)  # GRACE's, as `scores`

    def to_dict(self) -> dict[str, Any]:
        """What `misstep evaluate --json` prints."""
        return {
            "benchmark": self.benchmark,
            **_flat(self.scores),
            "datasets": {name: _flat(scores) for name, scores in self.datasets.items()},
            "tracks": {name: _flat(scores) for name, scores in self.tracks.items()},
            "counts": self.counts,
            "threshold": self.threshold,
            **self.tables,
            "notes": list(self.notes),
        }


def _flat(scores: dict[str, Score]) -> dict[str, Any]:
    values = {name: score.value for name, score in scores.items()}
    return values | {"intervals": {name: score.interval for name, score in scores.items()}}
