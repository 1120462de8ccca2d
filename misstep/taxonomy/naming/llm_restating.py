"""An LLM restates explanations as short faults with no subject, many to a call."""

import logging
from collections.abc import Sequence

from pydantic import BaseModel

from misstep.llm import LlmError
from misstep.taxonomy.naming.llm_asking import SETTING, LlmSession, numbered, one_each
from misstep.taxonomy.naming.llm_wording import is_line

log = logging.getLogger(__name__)

PER_CALL = 10
MOST_CHARS = 120
# Asked to "restate", a small model copies the explanations.
RESTATING = (
    f"{SETTING} Label each with its general kind of mistake, in two to four words of your own, "
    'with no topic, names or numbers. A reply looks like {"1": "wrong number", "2": "invented '
    'detail", "3": "clumsy wording"}.'
)


def restate(texts: Sequence[str], namer: LlmSession) -> list[str | None]:
    """Each text's fault, or None where the call failed."""
    faults: list[str | None] = []
    failure = None
    for start in range(0, len(texts), PER_CALL):
        log.info("Asking the LLM to restate explanation %d of %d", start + 1, len(texts))
        some = texts[start : start + PER_CALL]
        facts = {"explanations": numbered(some)}
        try:
            reply = namer.ask(RESTATING, facts, one_each(len(some), str), _objection)
        except LlmError as error:
            faults, failure = faults + [None] * len(some), error
        else:
            faults += reply.model_dump().values()
    if failure:
        namer.warnings.append(
            f"The LLM did not restate {faults.count(None)} of {len(texts)} explanations: {failure}."
        )
    return faults


def _objection(reply: BaseModel) -> str | None:
    bad = [number for number, text in reply if not is_line(text, 2, MOST_CHARS)]
    return f"number {bad[0]} is not a line of 2 to {MOST_CHARS} characters" if bad else None
