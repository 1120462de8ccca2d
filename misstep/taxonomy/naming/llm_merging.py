"""An LLM merges categories that mean the same."""

from itertools import combinations

import numpy as np

from misstep.llm import LlmError
from misstep.schema.arrays import Ints, renumbered
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.naming.llm_asking import LlmSession, Strict
from misstep.taxonomy.naming.llm_wording import Naming, propose, readings, same_words

LEAST_LIKENESS = 0.5  # a model that agrees to anything cannot merge what is far apart
MERGING = (
    "Here are two kinds of fault in texts by an AI. Are they the same fault in other words? "
    "Faults that are only related, or opposite, such as adding and omitting, are not the same."
)


class Verdict(Strict):
    same_fault: bool


def judge_merges(drafts: list[Draft], tracked: bool, namer: LlmSession) -> Ints:
    """Each draft's new number. It merges with one other at most, so no chain of them can form.

    A pair is put to the LLM if it gave both one name, or if each is the other's nearest.
    """
    means = np.stack([draft.meaning for draft in drafts])
    likeness = means @ means.T - 9 * np.eye(len(drafts))
    if tracked:
        families = np.array([draft.family for draft in drafts])
        likeness[families != families[:, None]] = -9
    nearest, numbers = likeness.argmax(axis=1), np.arange(len(drafts))
    free = {at: naming for at, draft in enumerate(drafts) if (naming := _proposal(draft, namer))}
    for one, other in sorted(combinations(free, 2), key=lambda pair: -likeness[pair]):
        if one not in free or other not in free or likeness[one, other] < LEAST_LIKENESS:
            continue
        first, second = free[one], free[other]
        if same_words(first.name, second.name) or (nearest[one], nearest[other]) == (other, one):
            facts = {"first": first.model_dump(), "second": second.model_dump()}
            try:
                if namer.ask(MERGING, facts, Verdict).same_fault:
                    numbers[other] = one
                    del free[one], free[other]
            except LlmError as error:
                namer.warnings.append(
                    f"The LLM did not compare {first.name!r} with {second.name!r}: {error}."
                )
    return renumbered(numbers)


def _proposal(draft: Draft, namer: LlmSession) -> Naming | None:
    """The namer remembers the reply, so naming gets it for nothing, and reports its failure."""
    try:
        return propose(readings(draft)[0], namer)
    except LlmError:
        return None
