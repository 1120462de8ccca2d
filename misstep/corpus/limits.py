"""Size limits. Each applies to one input, and is far above real use."""

from misstep.schema.errors import MisstepError

MAX_FILE_BYTES = 2 * 1024**3  # on disk, and again once unpacked
MAX_SAMPLE_BYTES = 200 * 1024**2  # of one file in an .eval; Inspect packs larger ones in parts
MAX_TEXT_CHARS = 1_000_000  # of one explanation or step
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000  # empty cells take memory too, so a small file can hold a huge table
# Deeper JSON is carried as text. The parser itself refuses more than 200 levels.
MAX_NESTING = 20
# JSON with more distinct keys is carried as text: objects keyed by id would widen every row.
MAX_NESTED_KEYS = 200

# Rows held as Python objects at one time, which bounds the memory that a large file takes.
CHUNK_ROWS = 10_000


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MisstepError(
            f"it holds over {MAX_FILE_BYTES / 1024**3:g} GiB. Split it into several files."
        )


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise MisstepError(f"it has over {MAX_COLUMNS:,} columns. Keep only those you need.")
    if rows > MAX_ROWS:
        raise MisstepError(f"it has over {MAX_ROWS:,} rows. Split it into several files.")
    if rows * columns > MAX_CELLS:
        raise MisstepError(
            f"it has over {MAX_CELLS:,} cells, counting empty ones. Split it, or drop some columns."
        )
