"""How often `compare` raises a false alarm, and how often it finds a planted drop.

    python -m benchmarks.compare [TRIALS]

The labels are simulated, so no text is embedded. Cases differ in how hard they are and in the way
that they fail, which makes the attempts at one case alike.
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.reports.compare.changes import case_table, verdicts
from misstep.schema.rows import FIELDS, LABELS, Labelled
from misstep.stats.matching import match_runs

# Of 1,000 cases, about 300 fail, and 85 of those in the first way.
SHARES = np.array([85, 60, 45, 35, 25, 20, 15, 10, 5]) / 300
PLANTED = 23 / 85


@dataclass(frozen=True)
class Design:
    cases: tuple[int, int] = (1000, 1000)
    epochs: tuple[int, int] = (1, 1)
    same_cases: bool = True
    passes: bool = True


DESIGNS = {
    "The same cases": Design(),
    "The same cases, 1 epoch and then 5": Design(epochs=(1, 5)),
    "The same cases, failures only": Design(passes=False),
    "Different cases": Design(same_cases=False),
    "Different cases, 1,000 and then 300, 5 epochs": Design((1000, 300), (5, 5), False),
    "Different cases, failures only": Design(same_cases=False, passes=False),
    "Different cases, 1,000 and then 300, failures only": Design((1000, 300), (1, 1), False, False),
}


def trial(design: Design, kept: float, rng: np.random.Generator) -> dict[str, str]:
    """The changes that are found, when the later run keeps this share of the first category."""
    total = sum(design.cases)
    chances, ways = rng.beta(0.3, 0.7, total), rng.choice(len(SHARES), total, p=SHARES)
    starts = (0, 0 if design.same_cases else design.cases[0])
    runs = []
    for start, size, epochs, keep in zip(
        starts, design.cases, design.epochs, (1, kept), strict=True
    ):
        case = np.arange(start, start + size).repeat(epochs)
        # One failure in five is of another kind than the case's usual one.
        other = rng.choice(len(SHARES), len(case), p=SHARES)
        way = np.where(rng.random(len(case)) < 0.2, other, ways[case])
        failed = rng.random(len(case)) < chances[case] * np.where(way == 0, keep, 1)
        rows = pl.DataFrame({"id": case, "way": way, "faithful": ~failed}).with_columns(
            epoch=pl.int_range(pl.len()) % epochs,
            category=pl.when(~pl.col("faithful")).then(pl.format("kind_{}", "way")),
        )
        runs.append(labelled(rows if design.passes else rows.filter(faithful=False)))
    matched = match_runs(runs[0], runs[1], None)
    found = verdicts(matched, case_table(matched))
    return {kind: verdict["change"] for kind, verdict in found.items() if verdict["change"]}


def labelled(rows: pl.DataFrame) -> Labelled:
    """Rows that bring their own fields and labels."""
    fields, labels = (
        rows.select(
            (pl.col(name) if name in rows else pl.repeat(None, len(rows))).cast(dtype).alias(name)
            for name, dtype in schema.items()
        )
        for schema in (FIELDS, LABELS)
    )
    return Labelled(rows, fields, labels)


def main(trials: int = 1000) -> None:
    print("| Runs | False alarms | Drop found | Another category marked |")
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(0)
        alarms = np.mean([bool(trial(design, 1, rng)) for _ in range(trials)])
        planted = [trial(design, PLANTED, rng) for _ in range(trials)]
        found = np.mean([changes.get("kind_0") == "better" for changes in planted])
        others = np.mean([any(f"kind_{n}" in c for n in range(1, len(SHARES))) for c in planted])
        print(f"| {name} | {alarms:.1%} | {found:.0%} | {others:.0%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
