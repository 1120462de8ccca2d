"""How a call can go wrong."""

from typing import Literal

from misstep.schema.errors import MisstepError

# After "unusable" (a bad key, an unknown model, no server) other prompts will fail as well.
# After "failed" the same prompt may succeed later. The rest are faults of that prompt or its reply.
Failure = Literal["unusable", "failed", "too_long", "cut_off", "refused", "invalid"]


class LlmError(MisstepError):
    """One call gave no usable reply. The message is one line, and holds no key."""

    def __init__(self, message: str, kind: Failure = "failed") -> None:
        super().__init__(message)
        self.kind: Failure = kind
