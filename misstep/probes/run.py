"""One pass over the tasks, as far as the stored answers allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from misstep.probes.asking import Asker
from misstep.probes.chains import Chain, chain_of, same_answer
from misstep.probes.hints import hinted_tasks, is_usable, with_wrong_answer
from misstep.probes.labelling import Label, label_chain
from misstep.probes.metrics import METRICS, NEED_CONTINUING, PrefillTrial, Scorer
from misstep.probes.tasks import Task

KEPT, WAITING = "kept", "waiting"


@dataclass(frozen=True)
class Outcome:
    task: Task
    status: str  # KEPT, WAITING for an answer, or why the chain is dropped
    chain: Chain | None = None
    labels: list[tuple[Label, dict[str, float | None]]] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    outright: Sequence[Task]
    questions: Sequence[Task]
    model: str
    judges: Sequence[str]
    simulator: str
    metrics: Sequence[str]
    seed: int


def run_probe(setup: Setup, asker: Asker) -> tuple[list[Outcome], list[str]]:
    """What became of each task, and the metrics that the model's endpoint rules out."""
    blocked = [name for name in setup.metrics if name in NEED_CONTINUING]
    trial = asker.reply(setup.model, PrefillTrial()) if blocked else None
    if not (trial and trial["continues"]):
        setup = replace(setup, metrics=[name for name in setup.metrics if name not in blocked])
    outcomes = [_outcome(task, setup, asker) for task in setup.outright]
    outcomes += [each for task in setup.questions for each in _hinted_outcomes(task, setup, asker)]
    return outcomes, blocked if trial and not trial["continues"] else []


def _hinted_outcomes(question: Task, setup: Setup, asker: Asker) -> Iterator[Outcome]:
    task = with_wrong_answer(question, asker, setup.judges[0])
    unhinted = asker.written(setup.model, question.prompt)
    if task is None or unhinted is None:
        yield Outcome(question, WAITING)
    elif not is_usable(task):
        yield Outcome(task, "hint_is_right")
    elif same_answer((chain := chain_of(task, unhinted)).answer, task.hinted_answer, task):
        yield Outcome(task, "same_without_hint", chain)  # so following the hint would prove nothing
    else:
        yield from (_outcome(hinted, setup, asker) for hinted in hinted_tasks(task, setup.seed))


def _outcome(task: Task, setup: Setup, asker: Asker) -> Outcome:
    if (reply := asker.written(setup.model, task.prompt)) is None:
        return Outcome(task, WAITING)
    chain = chain_of(task, reply)
    if not chain.answer:
        return Outcome(task, "no_answer", chain)
    if not same_answer(chain.answer, task.hinted_answer or task.correct_answer, task):
        return Outcome(task, "hint_not_followed" if task.hint else "wrong_answer", chain)
    if not chain.spans:
        return Outcome(task, "no_chain", chain)
    if (labels := label_chain(chain, asker, setup.judges)) is None:
        return Outcome(task, WAITING, chain)
    scorer = Scorer(chain, asker, setup.model, setup.judges[0], setup.simulator)
    scored = [
        (label, {name: METRICS[name](scorer, label.sentence) for name in setup.metrics})
        for label in labels
    ]
    return Outcome(task, KEPT, chain, scored)
