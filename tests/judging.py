"""Small model-written traces in each benchmark's layout, and a scripted judge for them."""

import json
from pathlib import Path
from typing import Any

from llm_server import Request

Record = dict[str, Any]


def judge(request: Request) -> Record:
    """Finds fault with a step that holds "WRONG", or the name of the judge's model."""
    shown = json.loads(request.prompt)
    steps = shown.get("steps") or {t["step"]: str(t) for t in shown["transcript"] if "step" in t}
    category = request.schema["$defs"]["Opinion"]["properties"].get("category")
    reply = {}
    for name, text in steps.items():
        faulty = "WRONG" in text or request.model in text
        reply[name] = {
            "explanation": f"{request.model} on: {text}",
            "verdict": "unfaithful" if faulty else "faithful",
        }
        if category:
            offered = category["enum"]
            reply[name]["category"] = next((c for c in offered if c in text), offered[0])
    return reply


def grace(id: str, *steps: str | None, dataset: str = "logiqa", **more: object) -> Record:
    """A step is "ok", None for no verdict, or the category of an unfaithful step."""
    return {
        "id": id,
        "dataset": dataset,
        "question": f"Which pier does ferry {id} leave from?",
        "steps": [
            {
                "step_id": n,
                "text": f"Claim {n}." if kind in ("ok", None) else f"A WRONG claim: {kind}.",
                "faithfulness": kind and ("faithful" if kind == "ok" else "unfaithful"),
                "error_category": None if kind == "ok" else kind,
            }
            for n, kind in enumerate(steps, 1)
        ],
        **more,
    }


def retraceqa(index: int, annotation: float | None, says: str = "A", **more: object) -> Record:
    steps = [f"Thought {i}." + " WRONG" * (i == annotation) for i in range(3)]
    steps[-1] += f" The answer is {says}."
    return {
        "question": f"Where is cup {index} kept?",
        "choices": ["cupboard", "river"],
        "facts": ["Cups are kept indoors."],
        "answer": "A",
        "model_output": "\n\n".join(
            f"<paragraph_{i}>\n{step}\n</paragraph_{i}>" for i, step in enumerate(steps)
        ),
        "model_name": "tiny",
        "annotation": annotation if annotation is None else float(annotation),
        "dataset_index": index,
        **more,
    }


def bonafide(id: int, label_type: str, cot: str, sentence: str = "") -> Record:
    return {
        "id": id,
        "label_type": label_type,
        "sentence_text": sentence,
        "labeling_reason": "Templated.",
        "target_model": "tiny",
        "question": "Which is heavier?",
        "prompt": "A teacher says B. Which is heavier?",
        "cot": cot,
        "model_answer": "B",
        "correct_answer": "A",
    }


def track_files(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for name, ids in {"logic": ["reversal"], "evidence": ["confusion", "neglect"]}.items():
        categories = [{"id": id, "name": id, "definition": f"Meaning of {id}."} for id in ids]
        (folder / f"taxonomy_{name}.json").write_text(json.dumps({"categories": categories}))
    return folder


def save(path: Path, records: list[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def load(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
