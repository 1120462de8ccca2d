"""How many calls an inbox's judges have been sent on each day, in UTC."""

import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from misstep.schema.errors import MisstepError
from misstep.store.files import replace_file

CALLS = "calls.json"
Counts = TypeAdapter(dict[datetime.date, int])


def calls_today(folder: Path) -> int:
    return _read(folder).get(_today(), 0)


def add_calls(folder: Path, made: int) -> None:
    counts, day = _read(folder), _today()
    replace_file(folder / CALLS, Counts.dump_json(counts | {day: counts.get(day, 0) + made}))


def _read(folder: Path) -> dict[datetime.date, int]:
    try:
        return Counts.validate_json((folder / CALLS).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError as error:
        raise MisstepError(f"{folder / CALLS} is damaged. Delete it to count afresh.") from error


def _today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()
