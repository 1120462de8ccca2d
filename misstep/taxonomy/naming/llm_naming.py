"""An LLM names categories. Its name stands only if it beats the present one on unseen rows."""

import logging
from collections.abc import Collection

from misstep.llm import LlmError
from misstep.schema.taxonomy import Category
from misstep.taxonomy.drafts import Draft, identified
from misstep.taxonomy.naming.llm_asking import LlmSession as LlmSession
from misstep.taxonomy.naming.llm_patterns import name_patterns
from misstep.taxonomy.naming.llm_provenance import repeats
from misstep.taxonomy.naming.llm_wording import Naming, propose, readings, same_words, votes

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
        category, (shown, unseen) = draft.category, readings(draft)
        others = [*taken, *(other.category.name for other in drafts if other is not draft)]
        try:
            naming = _better(category, shown, unseen, others, namer)
        except LlmError as error:
            namer.warnings.append(f"The LLM did not name {category.name!r}: {error}.")
            category.naming_error = str(error)
            continue
        category.naming_error = None
        if naming:
            _reword(category, naming, shown)
            renamed.append(category)
        if not category.edited:
            name_patterns(draft, namer)
    return renamed


def _better(
    category: Category, shown: list[str], unseen: list[str], taken: list[str], namer: LlmSession
) -> Naming | None:
    """A name that suits the unseen rows better. If most suit neither, one more is asked for."""
    present, misfit = category.name, None
    # The rows' own words have confirmed a catalogue name, so one vote for it is enough.
    confirmed = category.named_by == "catalogue" and "name" not in category.from_rows
    for _ in range(2):
        naming = propose(shown, namer, taken, misfit)
        if not unseen or same_words(naming.name, present):
            return None
        new, old, neither = votes(naming.name, present, unseen, namer)
        if confirmed and old:
            return None
        if neither <= new + old:
            return naming if new > old else None
        misfit = naming.name
    return None


def _reword(category: Category, naming: Naming, shown: list[str]) -> None:
    wording = {"name": naming.name}
    if not category.edited:  # else its definition may be a person's
        question = f"Does the text have the fault “{naming.name}”?"
        wording |= {"definition": naming.definition, "annotator_question": question}
    for field, text in wording.items():
        written = naming.definition if field == "definition" else naming.name
        category.reword(repeats(written, shown), **{field: text})
    category.named_by = "llm"
