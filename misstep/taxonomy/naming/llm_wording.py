"""An LLM's name for some explanations, and its check of a name on others."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from misstep.taxonomy.drafts import Draft, slug
from misstep.taxonomy.naming.llm_asking import SETTING, LlmSession, Strict, cut, numbered, one_each

SHOWN, CHECKED = 8, 4  # explanations
NEITHER = "neither"
MOST_NAME_CHARS, MOST_DEFINITION_CHARS = 60, 500
# A name made of these alone says nothing.
EMPTY_WORDS = {"name", "category", "mistake", "error", "fault", "string", "unnamed", "none"}

NAMING = (
    f"{SETTING} What did the AI's text do wrong in most of them? Define the mistake in under 12 "
    "words, then name it in two to four plain words. Be specific, but do not name the topic."
)
CHECKING = f"{SETTING} For each, choose the label that describes the mistake, or neither."


class Naming(Strict):
    definition: str
    name: str


def readings(draft: Draft) -> tuple[list[str], list[str]]:
    """Explanations to name a category from, and others to check the name on."""
    return divided(in_turns(draft.samples.values()) or draft.category.examples)


def in_turns(samples: Iterable[Sequence[str]]) -> list[str]:
    """A cluster's turn comes as often as it has samples, so a tiny one has little say."""
    turns = sorted(
        ((at + 0.5) / len(texts), number, text)
        for number, texts in enumerate(samples)
        for at, text in enumerate(texts)
    )
    return [text for *_, text in turns]


def divided(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    distinct = list(dict.fromkeys(cut(list(texts))))
    shown = min(SHOWN, len(distinct) - len(distinct) // 3)
    return distinct[:shown], distinct[shown : shown + CHECKED]


def propose(
    shown: Sequence[str],
    namer: LlmSession,
    taken: Collection[str] = (),
    failed: Mapping[str, str] | None = None,
) -> Naming:
    """`failed` has each name that has failed a check, with the reason."""

    def objection(reply: Naming) -> str | None:
        if not is_line(reply.definition, 10, MOST_DEFINITION_CHARS):
            return f"the definition is not a line of 10 to {MOST_DEFINITION_CHARS} characters"
        for name, reason in (failed or {}).items():
            if same_words(reply.name, name):
                return f"{name!r} {reason}"
        if any(same_words(reply.name, name) for name in taken):
            return f"{reply.name!r} is already in use for another kind, so be more specific"
        return name_objection(reply.name)

    reply = namer.ask(NAMING, {"explanations": list(shown)}, Naming, objection)
    return Naming(name=tidied(reply.name), definition=reply.definition)


def votes(new: str, old: str, unseen: Sequence[str], namer: LlmSession) -> tuple[int, int, int]:
    """How many explanations suit the new name better, the old one better, and neither."""
    # A small model that is unsure picks the first label, so that place goes to the old name.
    labels = old, new, NEITHER
    facts = {"labels": labels, "explanations": numbered(unseen)}
    reply = namer.ask(CHECKING, facts, one_each(len(unseen), Literal[labels]))
    counts = Counter(reply.model_dump().values())
    return counts[new], counts[old], counts[NEITHER]


def wins_most(new: str, old: str, unseen: Sequence[str], namer: LlmSession) -> bool:
    return bool(unseen) and 2 * votes(new, old, unseen, namer)[0] > len(unseen)


def name_objection(name: str) -> str | None:
    if not is_line(name, 2, MOST_NAME_CHARS):
        return f"the name is not a line of 2 to {MOST_NAME_CHARS} characters"
    return f"{name!r} does not say what the fault is" if _words(name) <= EMPTY_WORDS else None


def is_line(text: str, shortest: int, longest: int) -> bool:
    """Lengths are checked here, as not every server accepts them in a schema."""
    return shortest <= len(text) <= longest and text.isprintable()


def same_words(one: str, other: str) -> bool:
    return _words(one) == _words(other)


def tidied(name: str) -> str:
    """In sentence case, as the catalogue's names are. Acronyms stay."""
    words = name.replace("_", " ").rstrip(".").split()
    line = " ".join(word.lower() if word.istitle() else word for word in words)
    return line[:1].upper() + line[1:]


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in slug(name).split("_")}
