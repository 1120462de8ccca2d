"""Classify an HTTP error. Statuses alone are ambiguous, so the message is read too."""

import re
from dataclasses import replace

from misstep.llm.errors import Failure
from misstep.llm.providers import Request

TOO_LONG = re.compile(
    r"(?i)context[ _](length|size|window|limit)|too long|maximum (model )?length"
    r"|token count.{0,40}exceeds"
)
LIMIT_TOO_LARGE = re.compile(r"(?i)max_\w*tokens.{0,80}(too large|less than|at most|range)")
SCHEMA = re.compile(r"(?i)response_format|output_config|output.format|schema|grammar")
MODERATED = re.compile(r"(?i)content[ _](filter|management|policy)|moderat|flagged")
# Faults of the account or the spec, which some servers report with 400 or 429.
PERMANENT = re.compile(
    r"(?i)insufficient_quota|credit balance is too low|unsupported_(parameter|value)"
    r"|api.key.{0,12}(not valid|invalid|expired)|(invalid|incorrect).api.key"
    r"|model_not_found|not a valid model|invalid model"
)
BAD_REQUEST = (400, 422)
RETRIED = (408, 409, 429)  # with 5xx, these are what the SDKs try again


def failure_of(status: int, body: str) -> Failure:
    if status < 400 or status in (401, 402, 404, 405) or PERMANENT.search(body):
        return "unusable"
    if status in (400, 403) and MODERATED.search(body):
        return "refused"
    if status == 403:
        return "unusable"
    if status == 413 or (status in (*BAD_REQUEST, 500) and TOO_LONG.search(body)):
        return "too_long"
    return "failed" if status in RETRIED or status >= 500 else "refused"


def without_rejected_option(request: Request, status: int, body: str) -> Request | None:
    """The request without the option that the server objects to, if it names one."""
    if status not in BAD_REQUEST:
        return None
    changes = [
        # vLLM counts the limit against the context. With none, the reply gets what is left.
        (TOO_LONG.search(body) or LIMIT_TOO_LARGE.search(body), replace(request, max_tokens=None)),
        ("max_completion_tokens" in body, replace(request, limit_name="max_completion_tokens")),
        ("temperature" in body, replace(request, temperature=None)),
        (SCHEMA.search(body), replace(request, enforce_schema=False)),
    ]
    return next((changed for named, changed in changes if named and changed != request), None)
