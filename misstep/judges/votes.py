"""Combine several judges' answers into one verdict for each step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from misstep.judges.answers import SEVERITIES, Answer, StepAnswer
from misstep.schema.traces import Trace

T = TypeVar("T")
Status = Literal["decided", "tie", "missing", "skipped"]
Tier = Literal["gold", "silver", "disputed"]


@dataclass(frozen=True)
class Vote:
    status: Status
    verdict: str | None = None
    explanation: str | None = None
    category: str | None = None
    category_tie: bool = False
    sub_flag: str | None = None
    severity: str | None = None
    agreement: float | None = None  # the commonest verdict's share of the votes
    category_agreement: float | None = None  # the same for categories, among those who flagged it
    tier: Tier | None = None


@dataclass(frozen=True)
class Judged:
    trace: Trace
    answers: dict[str, Answer]  # by judge, in the panel's order
    first_error_only: bool = False

    @cached_property
    def opinions(self) -> list[list[StepAnswer]]:
        """For each step, what the judges that answered said."""
        given = [answer.steps for answer in self.answers.values() if answer.steps]
        return [[s for steps in given if (s := steps[i])] for i in range(len(self.trace.steps))]

    @cached_property
    def votes(self) -> list[Vote]:
        votes = list(map(vote, self.opinions))
        for position, one in enumerate(votes if self.first_error_only else [], 1):
            if one.verdict == "unfaithful":
                return votes[:position] + [Vote("skipped")] * (len(votes) - position)
        return votes


def vote(opinions: Sequence[StepAnswer]) -> Vote:
    """The explanation is that of the first judge on the winning side."""
    if not opinions:
        return Vote("missing")
    agreement = majority_share([opinion.verdict for opinion in opinions])
    verdicts = _commonest(opinion.verdict for opinion in opinions)
    if len(verdicts) > 1:
        return Vote("tie", agreement=agreement, tier="disputed")
    majority = [opinion for opinion in opinions if opinion.verdict == verdicts[0]]
    named = [opinion.category for opinion in majority]
    categories = _commonest(named)
    category = None if len(categories) > 1 else categories[0]
    category_agreement = majority_share(named) if any(named) else None
    sub_flags = _commonest(o.sub_flag for o in majority if category and o.category == category)
    severities = _commonest(opinion.severity for opinion in majority)
    return Vote(
        "decided",
        verdicts[0],
        next(opinion.explanation for opinion in majority if opinion.category in categories),
        category,
        category_tie=len(categories) > 1,
        sub_flag=sub_flags[0] if len(sub_flags) == 1 else None,
        severity=_median_severity([severity for severity in SEVERITIES if severity in severities]),
        agreement=agreement,
        category_agreement=category_agreement,
        tier=_tier(min(agreement, category_agreement or 1)) if len(opinions) > 1 else None,
    )


def majority_share(votes: Sequence[object]) -> float:
    return max(Counter(votes).values()) / len(votes)


def _median_severity(tied: Sequence[str]) -> str | None:
    """The median, or the milder of the middle two."""
    return tied[(len(tied) - 1) // 2] if tied else None


def _tier(agreement: float) -> Tier:
    return "gold" if agreement == 1 else "silver" if agreement >= 2 / 3 else "disputed"


def fleiss_kappa(ratings: Sequence[Sequence[object]]) -> float | None:
    """Fleiss' kappa, or None where it is undefined. Each item has a rating from every rater.

    SciPy and scikit-learn have none, and statsmodels would add 65 MB to the install for this.
    """
    totals = Counter(rating for item in ratings for rating in item)
    if len(totals) < 2 or (raters := len(ratings[0])) < 2:
        return None
    agreeing_pairs = sum(n * (n - 1) for item in ratings for n in Counter(item).values())
    observed = agreeing_pairs / (len(ratings) * raters * (raters - 1))
    chance = sum((n / totals.total()) ** 2 for n in totals.values())
    return (observed - chance) / (1 - chance)


def _commonest(values: Iterable[T]) -> list[T]:
    counts = Counter(values)
    return [value for value, count in counts.items() if count == max(counts.values())]
