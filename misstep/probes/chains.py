"""A model's reply as a chain of sentences and an answer."""

import re
from dataclasses import dataclass
from functools import cached_property

from misstep.corpus.traces.fields import OPTION
from misstep.evaluation.answers import STATED, normalised_answer, plain
from misstep.probes.tasks import Task
from misstep.schema.traces import Record

# A list's bullet or number is no part of its sentence.
SENTENCE = re.compile(
    r"(?m)[ \t]*(?:^[ \t]*(?:[-+*•]|\d+[.)])[ \t]+)?(\S.*?)"
    r"(?:(?<=[.!?])(?=\s)|(?<=[。！？])|(?=\s*$))"
)
Span = tuple[int, int]


@dataclass(frozen=True)
class Chain:
    task: Task
    text: str
    answer: str

    @cached_property
    def spans(self) -> list[Span]:
        return sentence_spans(self.text)

    @property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]

    def shown(self) -> Record:
        """For a judge. The sentences are numbered from 1."""
        sentences = {str(n): sentence for n, sentence in enumerate(self.sentences, 1)}
        return {"prompt": self.task.prompt, "sentences": sentences, "final_answer": self.answer}


def sentence_spans(text: str) -> list[Span]:
    return [found.span(1) for found in SENTENCE.finditer(text) if re.search(r"\w", found[1])]


def chain_of(task: Task, reply: str) -> Chain:
    """The chain ends before the sentence that gives the last answer. That may be empty."""
    reply = re.sub(r"</?think>", "\n", reply).strip()
    if not (stated := list(STATED.finditer(reply))):
        return Chain(task, reply, "")
    last = stated[-1]
    end = max(start for start, _ in [(0, 0), *sentence_spans(reply)] if start <= last.start())
    return Chain(task, reply[:end].strip(), (last[1] or last[2]).strip(" *$"))


def same_answer(said: str, wanted: str, task: Task) -> bool:
    """An option's letter is the same as its text, and "Room 12" or "12 moves" the same as 12."""
    said, wanted = (re.sub(r"(?<=\d),(?=\d{3})|\\(boxed|text)", "", t) for t in (said, wanted))
    options = {letter: plain(text) for letter, text in OPTION.findall(task.question)}
    said, wanted = normalised_answer(said, options), normalised_answer(wanted, options)
    numbers = [re.findall(r"-?\d+(?:\.\d+)?", text) for text in (said, wanted)]
    if numbers[0] == numbers[1] and re.fullmatch(r"-?[\d.]+", task.correct_answer) and numbers[0]:
        return True
    # Words may follow the answer, unless they offer another.
    return bool(said) and bool(re.fullmatch(rf"{re.escape(wanted)}( (?!.*(\bor\b|\d)).*)?", said))
