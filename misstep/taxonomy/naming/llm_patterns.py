"""An LLM names the clusters of a category that are narrower faults."""

from misstep.llm import LlmError
from misstep.schema.taxonomy import Pattern
from misstep.taxonomy.categories import MOST_PATTERNS, PATTERN_EXAMPLES
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.naming.llm_asking import SETTING, LlmSession, Strict
from misstep.taxonomy.naming.llm_wording import (
    divided,
    in_turns,
    name_objection,
    same_words,
    tidied,
    wins_most,
)

NARROWING = (
    f"{SETTING} All belong to the category given. If they share a narrower kind of mistake, name "
    "it in two to four plain words. If not, give the category's name. Do not name the topic."
)


class Narrower(Strict):
    name: str


def name_patterns(draft: Draft, namer: LlmSession) -> None:
    """Ids stay. A name must be the cluster's alone, and win its unseen rows but no other's."""
    category = draft.category
    if len(category.clusters) < 2:
        return
    patterns = {pattern.id: pattern for pattern in category.sub_flags}
    texts = {id_: divided(draft.samples.get(id_, [])) for id_ in category.clusters}
    try:
        names = {
            id_: _narrower(category.name, shown, namer)
            for id_, (shown, unseen) in texts.items()
            if unseen
        }
        for id_, name in names.items():
            siblings = (other for at, other in names.items() if at != id_)
            taken = [category.name, *siblings, *(pattern.name for pattern in category.sub_flags)]
            full = id_ not in patterns and len(category.sub_flags) >= MOST_PATTERNS
            if full or any(same_words(name, other) for other in taken):
                continue
            present = patterns[id_].name if id_ in patterns else category.name
            if not wins_most(name, present, texts[id_][1], namer):
                continue
            # If it wins the other clusters' rows too, they differ only in their wording.
            others = divided(in_turns([t for at, t in draft.samples.items() if at != id_]))[1]
            if wins_most(name, category.name, others, namer):
                continue
            if id_ in patterns:
                patterns[id_].name = name
            else:
                examples = draft.samples[id_][:PATTERN_EXAMPLES]
                category.unnamed_clusters.remove(id_)
                category.sub_flags.append(
                    Pattern(id=id_, name=name, keywords=[], examples=examples)
                )
    except LlmError as error:
        namer.warnings.append(f"The LLM did not name the patterns of {category.name!r}: {error}.")


def _narrower(category: str, shown: list[str], namer: LlmSession) -> str:
    facts = {"category": category, "explanations": shown}
    reply = namer.ask(
        NARROWING, facts, Narrower, lambda r: None if r.name == category else name_objection(r.name)
    )
    return tidied(reply.name)
