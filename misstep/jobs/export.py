"""Write a folder's taxonomy and labels in forms that other tools read."""

import os
from collections.abc import Sequence
from pathlib import Path

from misstep.schema.errors import MisstepError
from misstep.store.export_formats import (
    export_contents,
)
from misstep.store.exports import EXPORT, FILES, regression_files
from misstep.store.files import first_present, replace_file
from misstep.store.output_checks import check_free

FORMATS = tuple(FILES)


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    formats: str | Sequence[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write GRACE track files, an annotation guide, a judge prompt, the labels and failing cases.

    They go to `out`, or else to `export` in the folder, where they replace an earlier export.
    `formats` chooses among grace, guide, prompt, csv, jsonl and regression. Returns their files.
    """
    formats = [formats] if isinstance(formats, str) else formats or FORMATS
    if unknown := [name for name in formats if name not in FORMATS]:
        raise MisstepError(f"--format is one of {', '.join(FORMATS)}, and not {unknown[0]!r}.")
    home = Path(folder).expanduser()
    target = home / EXPORT if out is None else Path(out).expanduser()
    # Formats that export/ already holds are rewritten too, so it never mixes versions.
    present = [name for name in FORMATS if out is None and first_present(target, FILES[name])]
    contents = export_contents(home, [*formats, *present])
    if out is None:  # delete the regression sets of categories that no longer exist
        contents = dict.fromkeys(regression_files(target)) | contents
    check_free(target, contents, overwrite or out is None)
    for name, content in contents.items():
        if content is None:
            (target / name).unlink(missing_ok=True)
        else:
            replace_file(target / name, content)
    asked = {file for name in formats for file in FILES[name]}
    written = (Path(name) for name, content in contents.items() if content)
    return [target / path for path in written if path.parts[0] in asked]
