"""The categories that a judge is asked to choose from."""

from collections.abc import Sequence

from pydantic import BaseModel

from misstep.schema.taxonomy import Taxonomy


class SubFlag(BaseModel):
    id: str
    name: str = ""


class Choice(BaseModel):
    id: str
    name: str = ""
    definition: str
    annotator_question: str = ""
    family: str | None = None
    sub_flags: list[SubFlag] | None = None


# ReTraceQA's classes, in its order of priority.
FIRST_ERROR_CLASSES = [
    Choice(id=name.lower(), name=name, definition=definition)
    for name, definition in {
        "Misinterpretation": "The step mistakes what the question or an option means or asks.",
        "Hallucination": "It reads the question rightly, but brings in a false or made-up fact.",
        "Reasoning": "Its facts are right, but the conclusion does not follow from them.",
    }.items()
]


def choices_for(rubric: Sequence[Choice], family: str | None) -> list[Choice]:
    """The categories of the trace's family, or all of them if it has no family or none match."""
    own = [choice for choice in rubric if family and choice.family in (family, None)]
    return list({choice.id: choice for choice in own or rubric}.values())


def rubric_of(taxonomy: Taxonomy) -> list[Choice]:
    return [
        Choice(**category.model_dump(), family=family.id)
        for family in taxonomy.families
        for category in family.categories
    ]
