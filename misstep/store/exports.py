"""The files that `export` writes into a folder."""

from contextlib import suppress
from pathlib import Path

from misstep.schema.taxonomy import FAMILY_NAMES
from misstep.store.files import refusing_faults

REGRESSION = "regression"  # a folder, with a file for each category
FILES = {
    "grace": [f"taxonomy_{family}.json" for family in FAMILY_NAMES],
    "guide": ["annotation_guide.md"],
    "prompt": ["judge_prompt.txt"],
    "csv": ["labels.csv"],
    "jsonl": ["labels.jsonl"],
    "regression": [REGRESSION],
}
EXPORT = "export"


def drop_export(folder: Path) -> None:
    """Delete our files in export/, when the folder's taxonomy is replaced. Other files stay."""
    with refusing_faults(folder):
        fixed = (name for names in FILES.values() for name in names if name != REGRESSION)
        for name in (*fixed, *regression_files(folder / EXPORT)):
            (folder / EXPORT / name).unlink(missing_ok=True)
    with suppress(OSError):  # it is absent, or holds other files
        (folder / EXPORT / REGRESSION).rmdir()


def regression_files(target: Path) -> list[str]:
    return [f"{REGRESSION}/{path.name}" for path in (target / REGRESSION).glob("*.jsonl")]
