"""What a run of the judges will cost, and what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from misstep.judges.calls import Call
from misstep.judges.votes import Judged, fleiss_kappa

NOT_ASKED = "not_asked"


@dataclass(frozen=True)
class Cost:
    """The tokens are estimates, and leave out a reasoning model's thinking."""

    calls: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Gap:
    """One judge's missing answer for one trace."""

    trace: str
    judge: str
    kind: str  # an LlmError's kind, or NOT_ASKED
    error: str
    tries: int


@dataclass(frozen=True)
class Summary:
    traces: int
    steps: dict[str, int]  # faithful, unfaithful, tie and missing; and skipped, after a first error
    tiers: dict[str, int]  # gold, silver and disputed, of the steps that several judges answered
    kappa: float | None  # Fleiss', on the steps that every judge answered
    category_kappa: float | None  # the same, on the steps that every judge called unfaithful
    gaps: list[Gap]


def cost_of(calls: Sequence[Call]) -> Cost:
    questions = [question for _, question in calls]
    return Cost(
        len(calls), sum(q.input_tokens for q in questions), sum(q.output_tokens for q in questions)
    )


def summarise(judged: Sequence[Judged]) -> Summary:
    steps = Counter(vote.verdict or vote.status for one in judged for vote in one.votes)
    full = [step for one in judged for step in one.opinions if len(step) == len(one.answers)]
    flagged = [step for step in full if all(o.verdict == "unfaithful" for o in step)]
    return Summary(
        traces=len(judged),
        steps=dict.fromkeys(("faithful", "unfaithful", "tie", "missing"), 0) | steps,
        tiers=dict(Counter(vote.tier for one in judged for vote in one.votes if vote.tier)),
        kappa=fleiss_kappa([[opinion.verdict for opinion in step] for step in full]),
        category_kappa=fleiss_kappa([[opinion.category for opinion in step] for step in flagged]),
        gaps=[
            Gap(
                one.trace.id or one.trace.content_hash,
                judge,
                a.failure or NOT_ASKED,
                a.error,
                a.tries,
            )
            for one in judged
            for judge, a in one.answers.items()
            if a.error is not None
        ],
    )
