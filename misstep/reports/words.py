"""How numbers, missing values and the families read."""

NOT_GIVEN = "(not given)"
OTHER = "(other)"
NO_CATEGORY = "(no category)"
ANY_MISTAKE = "(any mistake)"
FAMILY_MEANINGS = {
    "inference": "the premises are right, and the step from them is not",
    "grounding": "a claim is untrue to the context or to the world",
}


def percent(share: float) -> str:
    """Whole percents, but never 0% for some or 100% for not all."""
    if 0 < share < 0.01:
        return "<0.1%" if share < 0.001 else f"{share:.1%}"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
