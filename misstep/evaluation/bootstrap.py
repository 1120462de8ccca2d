"""Intervals by resampling whole traces, since the steps of one trace are not independent."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from misstep.evaluation.results import Score
from misstep.schema.arrays import Bools, Ints

Draws = dict[str, NDArray[np.float64]]  # each metric's value in each sample
# A sample is the positions of its rows, which may repeat.
Measure = Callable[[Iterable[Ints]], Draws]


def per_sample(measure: Callable[[Ints], dict[str, float]]) -> Measure:
    def measure_all(samples: Iterable[Ints]) -> Draws:
        found = list(map(measure, samples))
        return {name: np.array([values[name] for values in found]) for name in found[0]}

    return measure_all


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    seed: int

    def scores(
        self, measure: Measure, traces: Sequence[str], *, recentre: Sequence[str] = ()
    ) -> dict[str, Score]:
        """`traces` gives each row's trace. `recentre` lists metrics that resampling biases up."""
        rng = np.random.default_rng(self.seed)
        names, draws = self._draws(measure, np.arange(len(traces)), np.array(traces), rng)
        for at in map(names.index, recentre if self.resamples else ()):
            draws[1:, at] += draws[0, at] - np.median(draws[1:, at])
        return _summarise(names, draws)

    def by_dataset(
        self,
        measure: Measure,
        traces: Sequence[str],
        datasets: Sequence[str],
        among: Bools | None = None,
    ) -> tuple[dict[str, Score], dict[str, dict[str, Score]]]:
        """The plain mean over datasets, then each dataset. Each is resampled on its own."""
        rng, owners, places = np.random.default_rng(self.seed), np.array(traces), np.array(datasets)
        each = {}
        among = np.ones(len(places), bool) if among is None else among
        for dataset in np.unique(places[among]).tolist():
            rows = np.flatnonzero(among & (places == dataset))
            names, each[dataset] = self._draws(measure, rows, owners[rows], rng)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all undefined
            mean = np.nanmean(list(each.values()), axis=0)
        return _summarise(names, mean), {d: _summarise(names, draws) for d, draws in each.items()}

    def _draws(
        self, measure: Measure, rows: Ints, owners: NDArray[np.str_], rng: np.random.Generator
    ) -> tuple[list[str], NDArray[np.float64]]:
        """The metrics' names, and their values: row 0 on the data, then a row per resample."""
        distinct, owner = np.unique(owners, return_inverse=True)  # sorted, so order never matters
        size = len(distinct)

        def samples() -> Iterator[Ints]:
            yield rows
            for _ in range(self.resamples):
                times = np.bincount(rng.integers(size, size=size), minlength=size)
                yield rows.repeat(times[owner])

        draws = measure(samples())
        return list(draws), np.column_stack(list(draws.values()))


def _summarise(names: list[str], draws: NDArray[np.float64]) -> dict[str, Score]:
    scores = {}
    for name, value, resampled in zip(names, draws[0], draws[1:].T, strict=True):
        interval = None
        if len(defined := resampled[~np.isnan(resampled)]):
            low, high = np.percentile(defined, [2.5, 97.5]).clip(-1, 1)
            interval = float(low), float(high)
        scores[name] = Score(None) if np.isnan(value) else Score(float(value), interval)
    return scores
