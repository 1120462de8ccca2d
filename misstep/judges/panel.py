"""Plan each judge's questions about each trace, and combine the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from misstep.judges.answers import Answer, Answers, StepAnswer
from misstep.judges.calls import Call, Limits, answer_to
from misstep.judges.parts import parts_of
from misstep.judges.prompts import StepQuestion, question_about
from misstep.judges.rubric import Choice
from misstep.judges.votes import Judged
from misstep.schema.traces import Trace

SHRINK = 2 / 3  # for a prompt that was too long; servers do not say what fits


@dataclass(frozen=True)
class Panel:
    traces: Sequence[Trace]
    judges: Sequence[str]
    answers: Answers
    limits: Limits
    rubric: Sequence[Choice] = ()
    reference: bool = False
    first_error: bool = False
    _planned: dict[tuple[int, range, int | None], list[StepQuestion]] = field(default_factory=dict)

    def calls(self) -> list[Call]:
        """Ordered by trace, so that a capped run has every judge's vote on its traces."""
        return [
            (judge, question)
            for at in range(len(self.traces))
            for judge in self.judges
            for question in self._questions(at, judge)
        ]

    def judged(self) -> list[Judged]:
        """Each trace with every judge's answer, or the reason why there is none."""
        return [
            Judged(trace, {j: self._answer(at, j) for j in self.judges}, self.first_error)
            for at, trace in enumerate(self.traces)
        ]

    def count_in_parts(self) -> int:
        return sum(
            any(len(self._questions(at, judge)) > 1 for judge in self.judges)
            for at in range(len(self.traces))
        )

    def _questions(self, at: int, judge: str) -> list[StepQuestion]:
        steps = range(len(self.traces[at].steps))
        parts = self._parts(at, steps, self.limits.context_tokens) if steps else []
        return [question for part in parts for question in self._split_if_too_long(at, judge, part)]

    def _split_if_too_long(self, at: int, judge: str, part: StepQuestion) -> Iterator[StepQuestion]:
        """The part, or smaller ones in place of one that the judge's server found too long."""
        stored = self.answers.get(judge, part.key)
        if stored and stored.failure == "too_long":
            room = int(SHRINK * (part.input_tokens + part.output_tokens))
            smaller = self._parts(at, part.steps, room)
            if len(smaller) > 1 or smaller[0].input_tokens < part.input_tokens:
                for each in smaller:
                    yield from self._split_if_too_long(at, judge, each)
                return
        yield part

    def _parts(self, at: int, steps: range, room: int | None) -> list[StepQuestion]:
        if (key := (at, steps, room)) not in self._planned:
            trace = self.traces[at]
            ask = partial(question_about, trace, self.rubric, self.reference, self.first_error)
            self._planned[key] = parts_of(steps, ask, room) if trace.is_transcript else [ask()]
        return self._planned[key]

    def _answer(self, at: int, judge: str) -> Answer:
        steps: list[StepAnswer | None] = []
        gaps = []
        for question in self._questions(at, judge):
            answer = answer_to(judge, question, self.answers, self.limits)
            steps += answer.steps or [None] * len(question.steps)
            gaps += [answer] if answer.error else []
        # Report a failure that a rerun could fix, in preference to "too_long".
        gap = min(gaps, key=lambda answer: answer.failure == "too_long", default=Answer())
        return gap.model_copy(update={"steps": steps})
