"""Logs that the tools wrote, and a longer one in the same layout."""

import copy
import json
from pathlib import Path

LOGS = Path(__file__).parent / "logs"


def promptfoo_run(path, reasons, passes=0, run="eval-1"):
    """One rubric on each case: a failure for each reason, and then the passes."""
    log = json.loads((LOGS / "promptfoo.json").read_bytes())
    first, results = log["results"]["results"][0], []
    for number, reason in enumerate([*reasons, *[None] * passes]):
        result = copy.deepcopy(first) | {"testIdx": number, "success": reason is None}
        result["testCase"]["description"] = f"question {number}"
        _, rubric = result["gradingResult"]["componentResults"]
        rubric |= {"pass": False, "score": 0, "reason": reason} if reason else {}
        result["gradingResult"]["componentResults"] = [rubric]
        results.append(result)
    log["results"]["results"], log["evalId"] = results, run
    Path(path).write_text(json.dumps(log))
    return path
