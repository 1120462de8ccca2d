"""Input past a limit is refused. The limits are lowered here, so that the files stay small."""

import gzip
import json

import polars as pl
import pytest
import xlsxwriter

from misstep.corpus import limits, read_corpus
from misstep.schema.errors import MisstepError

WRITERS = {
    "a.csv": pl.DataFrame.write_csv,
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.json": pl.DataFrame.write_json,
    "a.parquet": pl.DataFrame.write_parquet,
    "a.xlsx": pl.DataFrame.write_excel,
    "frame": None,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("unit", "size"), [("rows", 3), ("columns", 2), ("cells", 6)])
def test_shape(tmp_path, monkeypatch, name, unit, size):
    source = frame = pl.DataFrame({"explanation": ["Bad sum"] * 3, "x": [1, 2, 3]})
    if write := WRITERS[name]:
        write(frame, source := tmp_path / name)
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", size)
    assert len(read_corpus(source).table) == 3
    monkeypatch.setattr(limits, f"MAX_{unit.upper()}", size - 1)
    with pytest.raises(MisstepError, match=f"{name}: it has over {size - 1} {unit}"):
        read_corpus(source)


def test_rows_are_counted_before_any_is_kept(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text('explanation,x\n"Two\nlines",1\n,\nBad,2\n\n')
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert read_corpus(path).table["x"].to_list() == ["1", "2"]
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    monkeypatch.delattr("misstep.corpus.formats.grids.chunks")
    with pytest.raises(MisstepError, match="over 1 rows"):
        read_corpus(path)


def test_size_on_disk_and_unpacked(tmp_path, monkeypatch):
    frame = pl.DataFrame({"explanation": ["Bad sum"] * 5_000})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_excel(tmp_path / "a.xlsx")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode()))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 39_000)
    for path in tmp_path.iterdir():
        with pytest.raises(MisstepError, match="GiB"):
            read_corpus(path)


@pytest.mark.parametrize(
    "packing", [pl.col("x"), pl.col("x").cast(pl.Categorical), pl.concat_list(pl.struct("x"))]
)
def test_a_text_that_parquet_holds_once_counts_each_time(tmp_path, monkeypatch, packing):
    frame = pl.DataFrame({"explanation": ["Bad"] * 100, "x": "a" * 997})
    frame.with_columns(packing).write_parquet(path := tmp_path / "a.parquet", row_group_size=40)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    assert read_corpus(path).table.equals(pl.read_parquet(path))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 99_999)
    with pytest.raises(MisstepError, match="GiB"):
        read_corpus(path)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["explanation", "Bad sum"])
        sheet.write("XFD20000", "x")
    with pytest.raises(MisstepError, match="XFD20000"):
        read_corpus(tmp_path / "a.xlsx")


@pytest.mark.parametrize("field", ["explanation", "step"])
def test_text_length(tmp_path, field):
    longest = "é" * limits.MAX_TEXT_CHARS
    columns = {"explanation": ["Bad sum"] * 2} | {field: [longest, longest + "a"]}
    pl.DataFrame(columns).write_csv(tmp_path / "a.csv")
    with pytest.raises(MisstepError, match=f"the {field} in row 2 is over"):
        read_corpus(tmp_path / "a.csv")


def test_nesting(tmp_path):
    def read_nested(depth):
        (tmp_path / "a.json").write_text(
            f'[{{"explanation":"Bad","x":{"[" * depth}{"]" * depth}}}]'
        )
        return read_corpus(tmp_path / "a.json").table["x"]

    assert read_nested(limits.MAX_NESTING).dtype == pl.List
    assert read_nested(150).to_list() == ["[" * 150 + "]" * 150]
    with pytest.raises(MisstepError, match="nested over 200 levels"):
        read_nested(100_000)


def test_objects_keyed_by_id_are_carried_as_text(tmp_path):
    records = [{"explanation": "Bad", "votes": {f"user{n}": n}} for n in range(500)]
    (tmp_path / "a.json").write_text(json.dumps(records))
    assert read_corpus(tmp_path / "a.json").table["votes"][499] == '{"user499":499}'
