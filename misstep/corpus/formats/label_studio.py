"""Label Studio's JSON export: tasks, each with its data and its annotations."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from misstep.corpus.tables import cell_text


def is_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("annotations"), list) and isinstance(record.get("data"), dict)


def annotation_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One row per annotation. A task that nobody annotated still gets its row."""
    done = [each for each in _objects(task["annotations"]) if not each.get("was_cancelled")]
    for annotation in done or [{}]:
        row = _answers(annotation)
        for name, value in task["data"].items():
            row[f"data_{name}" if name in row else name] = value
        row.setdefault("task_id", task.get("id"))
        row.setdefault("id", task.get("id"))
        row.setdefault("annotator", annotation.get("completed_by"))
        yield row


def _answers(annotation: dict[str, Any]) -> dict[str, Any]:
    """What was entered in each control, under the control's name."""
    answers: dict[str, list[Any]] = defaultdict(list)
    for result in _objects(annotation.get("result")):
        value, kind = result.get("value"), str(result.get("type"))
        if isinstance(value, dict) and "from_name" in result:
            answer = value.get("text" if kind == "textarea" else kind, value.get("text", value))
            answers[str(result["from_name"])] += answer if isinstance(answer, list) else [answer]
    return {
        name: parts[0] if len(parts) == 1 else "\n".join(cell_text(part) or "" for part in parts)
        for name, parts in answers.items()
    }


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
