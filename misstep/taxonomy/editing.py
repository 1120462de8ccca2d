"""Edits to the categories. Each changes the taxonomy that it is given, and touches no row."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import get_args

from misstep.schema.errors import MisstepError
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import FAMILY_NAMES, Category, Pattern, Retired, Severity, Taxonomy
from misstep.taxonomy.categories import EXAMPLES
from misstep.taxonomy.drafts import give_identity, unused
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.keywords import KEYWORDS

LONGEST_NAME = 120
OR = " Or: "  # between the definitions, or the questions, of merged categories
MADE_FROM_NAME = {
    "definition": "The text has a fault that is a case of {}.",
    "annotator_question": "Is the fault a case of {}?",
}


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


def checked_name(name: str) -> str:
    if len(name := one_line(name, "name")) > LONGEST_NAME:
        raise MisstepError(
            f"A name has at most {LONGEST_NAME} characters. Use `redefine` for more."
        )
    return name


def rename(taxonomy: Taxonomy, category: Category, name: str) -> None:
    name = checked_name(name)
    for other in (*taxonomy.categories, *(proposal.category for proposal in taxonomy.pending)):
        if other is not category and other.name.casefold() == name.casefold():
            raise MisstepError(f"{other.id} is already named {other.name!r}. Choose another name.")
    for field, template in MADE_FROM_NAME.items():
        text = getattr(category, field)
        if text.startswith(template.partition("{")[0]) and OR not in text:
            category.reword(False, **{field: template.format(repr(name))})
    category.reword(False, name=name)
    category.named_by, category.edited, category.naming_error = "person", True, None


def redefine(category: Category, definition: str | None, question: str | None) -> None:
    """A new definition brings a question to match, unless one is given."""
    if definition is not None:
        category.reword(False, definition=one_line(definition, "definition"))
        category.reword(False, annotator_question=_question_for(category.definition))
    if question is not None:
        category.reword(False, annotator_question=one_line(question, "question"))
    category.edited = True


def _question_for(definition: str) -> str:
    return f"Does this describe the fault: {definition.rstrip('.。')}?"


def severity_named(asked: str) -> Severity | None:
    levels: tuple[Severity, ...] = get_args(Severity)
    if (key := asked.strip().lower()) not in (*levels, "", "none"):
        raise MisstepError(f"A severity is {', '.join(levels)} or none, and not {asked[:60]!r}.")
    return next((level for level in levels if level == key), None)


def triage(category: Category, severity: str | None, remedy: str | None) -> None:
    """An empty text clears the field."""
    if severity is not None:
        category.severity = severity_named(severity)
    if remedy is not None:
        category.remedy = one_line(remedy, "remedy") if remedy.strip() else None
    category.edited = True


def delete(taxonomy: Taxonomy, category: Category) -> None:
    if len(taxonomy.categories) == 1:
        raise MisstepError(f"{category.id} is the last category, and a taxonomy needs one.")
    _unfile(taxonomy, category)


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
    # The wording must cover the rows that join.
    for field in MADE_FROM_NAME:
        texts = dict.fromkeys(getattr(part, field) for part in parts)
        quotes_rows = any(field in part.from_rows for part in parts)
        heir.reword(quotes_rows, **{field: OR.join(texts)})
    rated = [part.severity for part in parts if part.severity]
    heir.severity = max(rated, key=get_args(Severity).index, default=None)
    heir.remedy = " ".join(dict.fromkeys(part.remedy for part in parts if part.remedy)) or None
    heir.edited = True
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
    new.remedy = None
    _name_after(new, leaving, [other.name for other in taxonomy.every_category])
    if name is not None:
        rename(taxonomy, new, name)
    give_identity(new, taxonomy.every_category)
    new.keywords = _interleaved([pattern.keywords for pattern in leaving])[:KEYWORDS]
    new.examples = _interleaved([pattern.examples for pattern in leaving])[:EXAMPLES]
    category.sub_flags = staying
    category.keywords = [word for word in category.keywords if word not in new.keywords]
    category.edited = new.edited = True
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
    wording = {field: template.format(what) for field, template in MADE_FROM_NAME.items()}
    category.reword(from_rows, **wording)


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


def find_pattern(taxonomy: Taxonomy, asked: str) -> tuple[Category, Pattern]:
    """By its id, or by a name that only one pattern has. With the category that holds it."""
    every = [(c, pattern) for c in taxonomy.categories for pattern in c.sub_flags]
    found = [(c, p) for c, p in every if asked.casefold() in (p.id.casefold(), p.name.casefold())]
    if len(found) != 1:
        ids = ", ".join(pattern.id for _, pattern in found or every) or "none"
        cause = "Several patterns are named" if found else "There is no pattern"
        raise MisstepError(f"{cause} {asked[:LONGEST_NAME]!r}. The ids are: {ids}.")
    return found[0]


def rename_pattern(category: Category, pattern: Pattern, name: str) -> None:
    _check_name_is_free(category, pattern, name := checked_name(name))
    pattern.name, pattern.edited, category.edited = name, True, True


def move_pattern(source: Category, pattern: Pattern, target: Category) -> None:
    if source is target:
        raise MisstepError(f"{pattern.id} is in {target.id} already.")
    if source.clusters == [pattern.id]:
        raise MisstepError(f"{pattern.id} is all that {source.id} has. Merge the categories.")
    _check_name_is_free(target, pattern, pattern.name)
    source.sub_flags.remove(pattern)
    source.keywords = [word for word in source.keywords if word not in pattern.keywords]
    target.sub_flags.append(pattern)
    pattern.edited = source.edited = target.edited = True


def _check_name_is_free(category: Category, pattern: Pattern, name: str) -> None:
    for other in category.sub_flags:
        if other is not pattern and other.name.casefold() == name.casefold():
            raise MisstepError(f"{category.id} has a pattern named {other.name!r}. Rename one.")


def _unfile(taxonomy: Taxonomy, category: Category) -> None:
    taxonomy.family(taxonomy.family_of(category.id)).categories.remove(category)


def _interleaved(lists: Sequence[Sequence[str]]) -> list[str]:
    return [item for item in dict.fromkeys(chain(*zip_longest(*lists))) if item is not None]
