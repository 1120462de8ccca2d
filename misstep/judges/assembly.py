"""GRACE's two sets from a judged corpus: a hard one to test on, and a balanced one to train on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean

from misstep.corpus.traces import labels
from misstep.corpus.traces.cells import decoded, text_of
from misstep.judges.votes import majority_share
from misstep.schema.traces import Record, Trace, digest

UNCATEGORISED = "uncategorised"


@dataclass(frozen=True)
class Candidate:
    trace: Trace
    question: str
    categories: frozenset[str]  # of its faulty steps; empty for a clean trace
    difficulty: float
    is_disputed: bool


def candidate_of(trace: Trace, answer_is_right: bool | None) -> Candidate | None:
    """None unless every step has a verdict."""
    steps = [step.record for step in trace.steps]
    verdicts = list(map(labels.is_faithful, steps))
    if not steps or None in verdicts:
        return None
    faulty = [step for step, faithful in zip(steps, verdicts, strict=True) if not faithful]
    on_verdict = [_agreement(step, "faithfulness") for step in steps]
    on_category = [_agreement(step, "category") for step in faulty] or [1.0]
    hidden = bool(faulty and answer_is_right)
    question = text_of(trace.record, ("original_question_id",))
    return Candidate(
        trace,
        digest(
            trace.dataset,
            question or trace.question + trace.context or trace.id or trace.content_hash,
        ),
        frozenset(labels.category_of(step) or UNCATEGORISED for step in faulty),
        0.4 * (1 - fmean(on_category)) + 0.4 * (1 - fmean(on_verdict)) + 0.2 * hidden,
        round(min(on_verdict + on_category), 2) < 0.66,  # two thirds, however it was rounded
    )


def _agreement(step: Record, on: str) -> float:
    """The step's recorded agreement, or else the one computed from its `per_judge` answers."""
    if (given := labels.number_of(step, (f"{on}_agreement",))) is not None:
        return given
    opinions = [o for o in decoded(step.get("per_judge")) or [] if isinstance(o, dict)]
    votes: list[object] = [v for v in map(labels.is_faithful, opinions) if v is not None]
    if on == "category":
        votes = [labels.category_of(o) for o in opinions if labels.is_faithful(o) is False]
    return majority_share(votes) if votes else 1.0


def hardest(candidates: Sequence[Candidate], count: int, seed: int) -> list[Candidate]:
    """The hardest faulty traces of each dataset in turn."""
    faulty = sorted(
        (c for c in _shuffled(candidates, seed) if c.categories), key=lambda c: -c.difficulty
    )
    return _round_robin((c.trace.dataset, c) for c in faulty)[:count]


def balanced(candidates: Sequence[Candidate], per_category: int, seed: int) -> list[Candidate]:
    """Fill each category's quota, rarest first, and add as many clean traces in total."""
    left = [c for c in _shuffled(candidates, seed) if not c.is_disputed]
    sizes = Counter(category for c in left for category in c.categories)
    chosen: dict[int, Candidate] = {}
    for category in sorted(sizes, key=lambda name: (sizes[name], name)):
        free = (c for c in left if category in c.categories and id(c) not in chosen)
        chosen |= {id(c): c for c in _round_robin((c.trace.model, c) for c in free)[:per_category]}
    clean = _round_robin((c.trace.model, c) for c in left if not c.categories)[: len(chosen)]
    return _shuffled([*chosen.values(), *clean], seed)


def _shuffled(candidates: Iterable[Candidate], seed: int) -> list[Candidate]:
    """Shuffle by a seeded hash of the content, so that the input's order does not matter."""
    return sorted(
        candidates, key=lambda c: digest(seed, c.trace.id, c.trace.sample, c.trace.content_hash)
    )


def _round_robin(grouped: Iterable[tuple[str, Candidate]]) -> list[Candidate]:
    groups = defaultdict(list)
    for name, candidate in grouped:
        groups[name].append(candidate)
    return [c for turn in zip_longest(*groups.values()) for c in turn if c]
