"""The pydantic models of a judge's reply, and their conversion to per-step answers."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, create_model

from misstep.judges.answers import SEVERITIES, StepAnswer
from misstep.schema.traces import Record

NO_CATEGORY = "none_of_these"
NONE = "none"

OfferedCategories = tuple[
    tuple[str, tuple[str, ...]], ...
]  # each category's id, with those of its sub-flags


def _require_all(schema: dict[str, Any]) -> None:
    """Mark every field required in the schema, even those that validation lets default."""
    schema["required"] = list(schema["properties"])


class Explained(BaseModel):
    model_config = ConfigDict(json_schema_extra=_require_all)

    # The explanation is first so that the model reasons before it decides. The length stops a
    # small model from running on where the server enforces it; a longer reply is still good.
    explanation: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        json_schema_extra={"maxLength": 400}
    )


def one_of(*words: str) -> Any:
    return Literal[words]


def _optional_choice(*words: str) -> Any:
    """A field where a missing or unknown word becomes the last choice, and does not fail."""
    known = BeforeValidator(lambda word: word if word in words else words[-1])
    return Annotated[one_of(*words), known], Field(default_factory=lambda: words[-1])


def _category_fields(offer: OfferedCategories) -> dict[str, Any]:
    fields = {"category": one_of(*dict(offer), NO_CATEGORY)} if offer else {}
    if flags := dict.fromkeys(flag for _, flags in offer for flag in flags):
        fields["sub_flag"] = _optional_choice(*flags, NO_CATEGORY)
    return fields


@lru_cache(maxsize=256)
def opinions_model(names: tuple[str, ...], offer: OfferedCategories) -> type[BaseModel]:
    """One field per step. Every server can enforce that, but not the length of a list."""
    opinion = create_model(
        "Opinion",
        __base__=Explained,
        verdict=one_of("faithful", "unfaithful"),
        **_category_fields(offer),
        severity=_optional_choice(*SEVERITIES, NONE),
    )
    fields: dict[str, Any] = dict.fromkeys(names, opinion)
    return create_model("Critique", __config__=ConfigDict(extra="forbid"), **fields)


@lru_cache(maxsize=256)
def first_error_model(names: tuple[str, ...], offer: OfferedCategories) -> type[BaseModel]:
    return create_model(
        "FirstError",
        __base__=Explained,
        first_faulty_step=one_of(*names, NONE),
        **_category_fields(offer),
    )


def read_opinions(
    reply: Record, names: tuple[str, ...], offer: OfferedCategories
) -> list[StepAnswer | None]:
    return [
        _fault(opinion, offer)
        if opinion["verdict"] == "unfaithful"
        else StepAnswer(verdict="faithful", explanation=opinion["explanation"])
        for opinion in (reply[name] for name in names)
    ]


def read_first_error(
    reply: Record, names: tuple[str, ...], offer: OfferedCategories
) -> list[StepAnswer | None]:
    first = (*names, NONE).index(reply["first_faulty_step"])
    faithful = StepAnswer(verdict="faithful", explanation=None)
    return [*[faithful] * first, _fault(reply, offer), *[None] * len(names)][: len(names)]


def _fault(opinion: Record, offer: OfferedCategories) -> StepAnswer:
    category, flag, severity = map(opinion.get, ("category", "sub_flag", "severity"))
    return StepAnswer(
        verdict="unfaithful",
        explanation=opinion["explanation"],
        category=None if category == NO_CATEGORY else category,
        sub_flag=flag if flag in dict(offer).get(category or "", ()) else None,
        severity=None if severity == NONE else severity,
    )
