"""A transcript that is too long for one call, cut into parts that each fit."""

from bisect import bisect_left
from collections.abc import Callable

from misstep.judges.prompts import StepQuestion

MOST_STEPS = 80  # a reply about more would pass the limit that hosted models set

# Builds the question from the steps to judge and the first step to show.
Ask = Callable[[range, int], StepQuestion]


def parts_of(steps: range, ask: Ask, room: int | None) -> list[StepQuestion]:
    """Each step is in just one part. A step that is too long by itself is a part of its own."""
    parts = []
    while steps:
        parts.append(_first_part(steps[:MOST_STEPS], ask, room))
        steps = steps[len(parts[-1].steps) :]
    return parts


def _first_part(steps: range, ask: Ask, room: int | None) -> StepQuestion:
    if room is None:
        return ask(steps, 0)

    def size(count: int, shown_from: int) -> int:
        question = ask(steps[:count], shown_from)
        return question.input_tokens + question.output_tokens

    def most(shown_from: int, limit: int) -> int:
        counts = range(1, len(steps) + 1)
        return bisect_left(counts, True, key=lambda count: size(count, shown_from) > limit)

    # The judged steps get half of the spare tokens, and the turns before them get the rest.
    start = steps.start
    count = max(most(0, room), most(start, (room + size(1, start)) // 2), 1)
    shown_from = bisect_left(range(start), True, key=lambda first: size(count, first) <= room)
    return ask(steps[:count], shown_from)
