"""Edits to the categories. Each changes the taxonomy that it is given, and touches no row."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from misstep.schema.errors import MisstepError
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import FAMILY_NAMES, Category, Pattern, Retired, Taxonomy
from misstep.taxonomy.categories import EXAMPLES
from misstep.taxonomy.drafts import give_identity, unused
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.keywords import KEYWORDS

LONGEST_NAME = 120


def find_category(taxonomy: Taxonomy, asked: str) -> Category:
    """By its id, or else by its name."""
    for category in taxonomy.categories:
        if category.id == asked:
            return category
    for category in taxonomy.categories:
        if asked.casefold() in (category.name.casefold(), category.id.casefold()):
            return category
    for retired in taxonomy.retired:
        if retired.category.id == asked and retired.successor:
            raise MisstepError(f"{asked!r} is no more. Its rows went to {retired.successor!r}.")
    ids = ", ".join(category.id for category in taxonomy.categories)
    raise MisstepError(f"There is no category {asked[:LONGEST_NAME]!r}. The ids are: {ids}.")


def family_named(asked: str) -> FamilyId:
    for id_ in FAMILY_NAMES:
        if id_ == asked.strip().lower():
            return id_
    raise MisstepError(f"A family is {' or '.join(FAMILY_NAMES)}, and not {asked!r}.")


def one_line(text: str, what: str) -> str:
    line = " ".join(text.split())
    if not line or not line.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise MisstepError(f"The {what} is empty, or holds characters that cannot be shown.")
    return line


def rename(taxonomy: Taxonomy, category: Category, name: str) -> None:
    name = one_line(name, "name")
    if len(name) > LONGEST_NAME:
        raise MisstepError(
            f"A name has at most {LONGEST_NAME} characters. Use `redefine` for more."
        )
    for other in (*taxonomy.categories, *(proposal.category for proposal in taxonomy.pending)):
        if other is not category and other.name.casefold() == name.casefold():
            raise MisstepError(f"{other.id} is already named {other.name!r}. Choose another name.")
    category.reword(False, name=name)
    category.named_by, category.edited, category.naming_error = "person", True, None


def redefine(category: Category, definition: str | None, question: str | None) -> None:
    if definition is not None:
        category.reword(False, definition=one_line(definition, "definition"))
    if question is not None:
        category.reword(False, annotator_question=one_line(question, "question"))
    category.edited = True


def move(taxonomy: Taxonomy, category: Category, family: FamilyId) -> None:
    _unfile(taxonomy, category)
    taxonomy.family(family).categories.append(category)
    category.weak_family_fit, category.edited = False, True


def merge(taxonomy: Taxonomy, heir: Category, others: Sequence[Category]) -> None:
    parts = [heir, *others]
    if len({part.id for part in parts}) < max(2, len(parts)):
        raise MisstepError("Merging takes two or more different categories.")
    heir.keywords = _interleaved([part.keywords for part in parts])[:KEYWORDS]
    heir.examples = _interleaved([part.examples for part in parts])[:EXAMPLES]
    heir.sub_flags = [pattern for part in parts for pattern in part.sub_flags]
    heir.unnamed_clusters = [id_ for part in parts for id_ in part.unnamed_clusters]
    _reshaped(heir)
    for other in others:
        _unfile(taxonomy, other)
        taxonomy.retired.append(Retired(category=other, successor=heir.id))


def split(
    taxonomy: Taxonomy, category: Category, leaving: Sequence[Pattern], name: str | None
) -> Category:
    """A new category beside the old one, with some of its patterns."""
    staying = [pattern for pattern in category.sub_flags if pattern not in leaving]
    if not staying and not category.unnamed_clusters:
        raise MisstepError(f"{category.id} must keep a pattern. To call it otherwise, rename it.")
    new = category.model_copy(update={"sub_flags": list(leaving), "unnamed_clusters": []})
    _name_after(new, leaving, [other.name for other in taxonomy.every_category])
    if name is not None:
        rename(taxonomy, new, name)
    give_identity(new, taxonomy.every_category)
    new.keywords = _interleaved([pattern.keywords for pattern in leaving])[:KEYWORDS]
    new.examples = _interleaved([pattern.examples for pattern in leaving])[:EXAMPLES]
    category.sub_flags = staying
    category.keywords = [word for word in category.keywords if word not in new.keywords]
    for part in (category, new):
        _reshaped(part)
    taxonomy.family(taxonomy.family_of(category.id)).categories.append(new)
    return new


def _name_after(category: Category, patterns: Sequence[Pattern], taken: Sequence[str]) -> None:
    """A pattern that has a kind's name gets its definition. Other names may be words of rows."""
    kinds = {kind.name: id_ for id_, kind in catalogue().items()}
    names = [pattern.name for pattern in patterns]
    known = all(name in kinds for name in names)
    category.catalogue_kind = kinds[names[0]] if known and len(names) == 1 else None
    category.named_by, category.naming_error = "catalogue" if known else "phrases", None
    category.reword(not known, name=unused(names[0], taken, " "))
    if kind := catalogue().get(category.catalogue_kind or ""):
        category.reword(False, definition=kind.definition, annotator_question=kind.question)
    else:
        describe_as(category, " or ".join(map(repr, names)), from_rows=not known)


def describe_as(category: Category, what: str, from_rows: bool) -> None:
    category.reword(
        from_rows,
        definition=f"The text has a fault that is a case of {what}.",
        annotator_question=f"Is the fault a case of {what}?",
    )


def find_patterns(category: Category, asked: Sequence[str]) -> list[Pattern]:
    """By id, by the id's last part, or by name. The largest comes first."""
    known = {
        key.casefold(): pattern
        for pattern in category.sub_flags
        for key in (pattern.name, pattern.id.partition("/")[2], pattern.id)
    }
    for key in asked:
        if key.casefold() not in known:
            ids = ", ".join(pattern.id for pattern in category.sub_flags)
            raise MisstepError(f"{category.id} has no pattern {key!r}. It has: {ids or 'none'}.")
    chosen = [known[key.casefold()] for key in asked]
    return [pattern for pattern in category.sub_flags if pattern in chosen]


def _reshaped(category: Category) -> None:
    """The measures of trust were those of other rows."""
    category.edited, category.stability, category.dataset_tie = True, None, None


def _unfile(taxonomy: Taxonomy, category: Category) -> None:
    taxonomy.family(taxonomy.family_of(category.id)).categories.remove(category)


def _interleaved(lists: Sequence[Sequence[str]]) -> list[str]:
    return [item for item in dict.fromkeys(chain(*zip_longest(*lists))) if item is not None]
