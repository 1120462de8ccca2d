"""How rows, numbers, missing values and the families read."""

import re

import polars as pl

from misstep.schema.rows import PROMPT, REASONS, VERDICT_KEY, Reason

NOT_GIVEN = "(not given)"
OTHER = "(other)"
NO_CATEGORY = "(no category)"
ANY_MISTAKE = "(any mistake)"
# What stands for a row where there is little room. Labels of format 1 have no evidence.
GIST = pl.coalesce("evidence", "explanation")
FAMILY_MEANINGS = {
    "inference": "the premises are right, and the reasoning from them is not",
    "grounding": "a claim is untrue to the context or to the world",
}


def unit_of(fields: pl.DataFrame, table: pl.DataFrame) -> str:
    """What one row judges: a step, a whole answer, or one of several verdicts on an answer."""
    if fields["step"].count() or fields["step_number"].count():
        return "step"
    attempt = [name for name in (*VERDICT_KEY, PROMPT, "run") if name in table and name != "grader"]
    is_log = set(VERDICT_KEY) <= set(table.columns)
    return "verdict" if is_log and table.select(attempt).is_duplicated().any() else "answer"


def reasons_for(unit: str) -> dict[Reason, str]:
    """Why rows have no category, said of steps only where there are steps."""
    if unit == "step":
        return REASONS
    plain = {reason: text.replace("the step", "the answer") for reason, text in REASONS.items()}
    return plain | {"faithful": "the answer passed"}


def percent(share: float) -> str:
    """Whole percents, but never 0% for some or 100% for not all."""
    if 0 < share < 0.01:
        return "<0.1%" if share < 0.001 else f"{share:.1%}"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def quoted(name: str) -> str:
    """A category's name within a sentence. The name may be a quoted row, or end in one."""
    if name.startswith("“") and name.endswith("”"):
        return name
    return f"“{name.replace('“', '‘').replace('”', '’')}”"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def escape_markdown(text: str) -> str:
    """On one line, with nothing left that Markdown would take for a tag, a link or a formula."""
    return re.sub(r"([\\`*_\[\]<>&~$#|])", r"\\\1", " ".join(text.split()))
