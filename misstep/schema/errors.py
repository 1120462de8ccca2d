"""The errors that users are meant to read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class MisstepError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class TooFewRowsError(MisstepError):
    """The input has too few explanations to find categories in."""


class NoReasonsError(MisstepError):
    """An evaluation tool's log has verdicts, but no explanations."""


class BadTracesError(MisstepError):
    """The input has no traces that can be judged."""


def first_problem(error: "ValidationError") -> str:
    """The first of pydantic's complaints, with the field that it is about."""
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
