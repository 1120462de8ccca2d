"""An LLM merges categories that mean the same."""

import numpy as np

from misstep.llm import LlmError
from misstep.schema.arrays import Ints, renumbered
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.naming.llm_asking import LlmSession, Strict
from misstep.taxonomy.naming.llm_wording import propose, readings, same_words

LEAST_LIKENESS = 0.5  # a model that agrees to anything cannot merge what is far apart
EXAMPLES = 3
MERGING = (
    "Here are two kinds of fault in texts by an AI. Are they the same fault in other words? "
    "Faults that are only related, or opposite, such as adding and omitting, are not the same."
)


class Verdict(Strict):
    same_fault: bool


def judge_merges(drafts: list[Draft], tracked: bool, namer: LlmSession) -> Ints:
    """Each draft's new number. It joins only a larger one that stays, so no chain can form.

    A pair is put to the LLM if it gave both one name, if they have one offline definition, or if
    each is the other's nearest.
    """
    means = np.stack([draft.meaning for draft in drafts])
    likeness = means @ means.T - 9 * np.eye(len(drafts))
    if tracked:
        families = np.array([draft.family for draft in drafts])
        likeness[families != families[:, None]] = -9
    nearest, numbers = likeness.argmax(axis=1), np.arange(len(drafts))
    names = [_proposed_name(draft, namer) for draft in drafts]

    def is_candidate(one: int, other: int) -> bool:
        first, second = names[one], names[other]
        return likeness[one, other] >= LEAST_LIKENESS and (
            bool(first and second and same_words(first, second))
            or drafts[one].category.definition == drafts[other].category.definition
            or (nearest[one], nearest[other]) == (other, one)
        )

    largest_first = sorted(range(len(drafts)), key=lambda at: drafts[at].category.colour)
    for place, at in enumerate(largest_first):
        for one in np.argsort(-likeness[at]):
            stays = one in largest_first[:place] and numbers[one] == one
            if stays and is_candidate(one, at) and _same(drafts[one], drafts[at], namer):
                numbers[at] = one
                break
    return renumbered(numbers)


def _same(one: Draft, other: Draft, namer: LlmSession) -> bool:
    """A small model guesses from rows alone, and its own names are too loose to compare."""
    facts = {
        place: draft.category.model_dump(include={"name", "definition"})
        | {"examples": readings(draft)[0][:EXAMPLES]}
        for place, draft in (("first", one), ("second", other))
    }
    try:
        return namer.ask(MERGING, facts, Verdict).same_fault
    except LlmError as error:
        names = f"{one.category.name!r} with {other.category.name!r}"
        namer.warnings.append(f"The LLM did not compare {names}: {error}.")
        return False


def _proposed_name(draft: Draft, namer: LlmSession) -> str | None:
    """The namer remembers the reply, so naming gets it for nothing, and reports its failure."""
    try:
        return propose(readings(draft)[0], namer).name
    except LlmError:
        return None
