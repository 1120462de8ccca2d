"""A taxonomy as a Markdown guide for annotators."""

from collections.abc import Iterator

from misstep.reports.redaction import shareable
from misstep.reports.words import FAMILY_MEANINGS, escape_markdown
from misstep.schema.taxonomy import Category, Taxonomy

INTRODUCTION = """\
1. Decide whether the step makes a mistake of its own. A step that only builds on an earlier
   mistake is faithful, and gets no category.
2. Choose the family, then ask each of its categories' questions.
3. Record the id of the one category that fits best. If none fits, leave the step unassigned."""


def annotation_guide(taxonomy: Taxonomy) -> str:
    taxonomy = shareable(taxonomy)
    blocks = [
        "# Annotation guide",
        f"Taxonomy {escape_markdown(taxonomy.taxonomy_id)}, version {taxonomy.version}.",
        INTRODUCTION,
    ]
    for family in (family for family in taxonomy.families if family.categories):
        blocks += [
            f"## {escape_markdown(family.name)}",
            f"{FAMILY_MEANINGS[family.id].capitalize()}.",
        ]
        for category in family.categories:
            blocks += _described(category)
    return "\n\n".join(blocks) + "\n"


def _described(category: Category) -> Iterator[str]:
    yield f"### {escape_markdown(category.name)} (`{category.id}`)"
    yield f"**Definition:** {escape_markdown(category.definition)}"
    yield f"**Ask:** {escape_markdown(category.annotator_question)}"
    if category.sub_flags:
        yield f"**Patterns:** {'; '.join(escape_markdown(p.name) for p in category.sub_flags)}"
    if category.examples:
        yield "**Examples:**"
        yield "\n".join(f"- “{escape_markdown(example)}”" for example in category.examples)
