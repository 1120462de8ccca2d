"""An LLM names categories. Its name stands only if it beats the present one on unseen rows."""

import logging
from collections.abc import Collection

from misstep.llm import LlmError
from misstep.schema.taxonomy import Category
from misstep.taxonomy.drafts import Draft, identified
from misstep.taxonomy.naming.llm_asking import LlmSession as LlmSession
from misstep.taxonomy.naming.llm_patterns import name_patterns
from misstep.taxonomy.naming.llm_provenance import repeats
from misstep.taxonomy.naming.llm_wording import (
    Naming,
    propose,
    readings,
    same_words,
    votes,
    wins_most,
)

log = logging.getLogger(__name__)


def name_new(
    drafts: list[Draft], namer: LlmSession, earlier: Collection[Category] = ()
) -> list[Draft]:
    """Name categories that are not yet filed. Their ids follow their names."""
    order = sorted(range(len(drafts)), key=lambda at: drafts[at].category.colour)
    rename([drafts[at] for at in order], namer, [c.name for c in earlier if c.clusters])
    named: dict[int, Draft] = {}
    for at in order:
        named[at] = identified(drafts[at], [*earlier, *(d.category for d in named.values())])
    return [named[at] for at in sorted(named)]


def rename(drafts: list[Draft], namer: LlmSession, taken: Collection[str]) -> list[Category]:
    """Reword the drafts' categories and patterns in place, and return the renamed. Ids stay."""
    renamed = []
    for number, draft in enumerate(drafts, 1):
        log.info("Asking the LLM for name %d of %d", number, len(drafts))
        category = draft.category
        try:
            naming = _better(draft, [other for other in drafts if other is not draft], taken, namer)
        except LlmError as error:
            namer.warnings.append(f"The LLM did not name {category.name!r}: {error}.")
            category.naming_error = str(error)
            continue
        category.naming_error = None
        if naming:
            _reword(category, naming, readings(draft)[0])
            renamed.append(category)
        if not category.edited:
            name_patterns(draft, namer)
    return renamed


def _better(
    draft: Draft, others: list[Draft], taken: Collection[str], namer: LlmSession
) -> Naming | None:
    """A name that suits the unseen rows better. For one that fails, another is asked for."""
    category, (shown, unseen) = draft.category, readings(draft)
    taken = [*taken, *(other.category.name for other in others)]
    # The rows' own words have confirmed a catalogue name, so one vote for it is enough.
    confirmed = category.named_by == "catalogue" and "name" not in category.from_rows
    failed: dict[str, str] = {}
    for _ in range(2):
        naming = propose(shown, namer, taken, failed)
        if not unseen or same_words(naming.name, category.name):
            return None
        new, old, neither = votes(naming.name, category.name, unseen, namer)
        if confirmed and old:
            return None
        if neither > new + old:
            failed[naming.name] = "does not fit other explanations of this kind"
        elif new <= old:
            return None
        elif _is_vague(naming.name, draft, others, namer):
            failed[naming.name] = "fits other kinds of mistake too, so be more specific"
        else:
            return naming
    return None


def _is_vague(name: str, draft: Draft, others: list[Draft], namer: LlmSession) -> bool:
    """Whether it wins the rows of the nearest category too, or of the least similar one."""
    others = sorted(others, key=lambda other: -float(other.meaning @ draft.meaning))
    rivals = [others[0], others[-1]] if len(others) > 1 else others
    return any(wins_most(name, one.category.name, readings(one)[1], namer) for one in rivals)


def _reword(category: Category, naming: Naming, shown: list[str]) -> None:
    wording = {"name": naming.name}
    if not category.edited:  # else its definition may be a person's
        question = f"Does the text have the fault “{naming.name}”?"
        wording |= {"definition": naming.definition, "annotator_question": question}
    for field, text in wording.items():
        written = naming.definition if field == "definition" else naming.name
        category.reword(repeats(written, shown), **{field: text})
    category.named_by = "llm"
