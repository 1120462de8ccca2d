"""Files as people save them: each gives the clean file's rows, or a plain refusal."""

import csv
import datetime as dt
import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from misstep.corpus import read_corpus
from misstep.schema.errors import MisstepError

HEADER = ["id", "explanation", "step", "faithfulness"]
ROWS = [
    ["007", '"Zoë won" is not in the passage, which says; she lost.', "Zoë won.", "unfaithful"],
    ["12345678901234567890", "Reverses the rule.\nB does not imply A.", "So A.", "unfaithful"],
    ["1e5", "The passage supports it.", "It rained.", "faithful"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def delimited(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def parquet():
    stream = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(stream)
    return stream.getvalue()


def task(record):
    results = [
        {
            "from_name": "explanation",
            "type": "textarea",
            "value": {"text": [record["explanation"]]},
        },
        {"from_name": "faithfulness", "type": "choices", "value": {"choices": [record[HEADER[3]]]}},
    ]
    annotations = [{"was_cancelled": True, "result": []}, {"completed_by": 4, "result": results}]
    return {"id": 1, "data": {k: record[k] for k in ("id", "step")}, "annotations": annotations}


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


SAME_ROWS = {
    "plain.csv": delimited(),
    "plain.tsv": delimited(delimiter="\t"),
    "plain.jsonl": LINES,
    "plain.json": json.dumps(RECORDS, indent=2),
    "plain.parquet": parquet(),
    "plain.xlsx": workbook(Data=[HEADER, *ROWS]),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "tabs.txt": delimited(delimiter="\t"),
    "sep-line.csv": "sep=;\n" + delimited(delimiter=";"),
    "mark.csv": "\ufeff" + delimited(quoting=csv.QUOTE_ALL),
    "mark.jsonl": "\ufeff" + LINES,
    "mark.json": "\ufeff" + json.dumps(RECORDS),
    "windows.csv": delimited().replace("\n", "\r\n"),
    "windows.jsonl": LINES.replace("\n", "\r\n\r\n"),
    "title.csv": "Critiques\n\n" + delimited(),
    "padded-title.csv": "Critiques;;;\n;;;\n" + delimited(delimiter=";") + ";;;\n\n",
    "preamble.csv": "Notes,first batch\nBy,Zoë,on,Monday,morning\n\n" + delimited(),
    "title.xlsx": workbook(Data=[[], ["Critiques"], [], HEADER, *ROWS, [" "]]),
    "padded.csv": delimited([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "headers.csv": delimited([[" ID", "Explanation ", "Step Text", "FAITHFULNESS"], *ROWS]),
    "joined.csv": delimited([HEADER, ROWS[0]]) + "\ufeff" + delimited([HEADER, *ROWS[1:]]),
    "lot été/UPPER CASE.CSV": delimited(),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "packed.JSONL.GZ": gzip.compress(LINES.encode()),
    "packed.parquet.gz": gzip.compress(parquet()),
    "later-sheet.xlsx": workbook(
        Empty=[], About=[["Item", "Notes"], ["Batch", "First"]], Data=[HEADER, *ROWS]
    ),
    "lines.json": LINES,
    "document.jsonl": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"notes": "first", "judges": [{"name": "a"}], "data": RECORDS}),
    "label-studio.json": json.dumps([task(record) for record in RECORDS]),
    "pasted.csv": delimited().replace("the ", "the\xa0").replace("ë", "e\u0308\u200b"),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_reads_the_same_rows(save, name):
    fields = read_corpus(save(name, SAME_ROWS[name])).fields
    assert fields.select("id", "explanation", "step").rows() == [tuple(row[:3]) for row in ROWS]
    assert fields["faithful"].to_list() == [False, False, True]


REFUSED = {
    "legacy.csv": (delimited().encode("cp1252"), "--encoding"),
    "wide.csv": (delimited().encode("utf-16"), "--encoding"),
    "wide-unmarked.csv": ("id,explanation\n1,Bad\n".encode("utf-16-le"), "--encoding"),
    "open-quote.csv": ('id,explanation\n1,"Two\nlines"\n2,"Open\n3,Bad\n', "line 4 has a quoted"),
    "open-quote.tsv": ('id\texplanation\n1\t"Two\nlines"\n2\t"Open\n', "line 4 has a quoted"),
    "bare-comma.csv": ("id,explanation\n1,Bad\n2,Bad, very\n", "line 3 has 3 cells"),
    "unknown-header.csv": ("id,why\n1,Bad,very\n", "line 2 has 3 cells"),
    "only-a-title.csv": ("Critiques,,\nid,why,model\n1,Bad,m\n", "among 'id', 'why', 'model'"),
    "low-header.csv": ("\n" * 60 + delimited(), "first 50 rows are empty"),
    "broken.jsonl": (LINES + '\n{"explanation": \n', "at line 5"),
    "broken-first.jsonl": ('{"explanation": "cut\n' + LINES, "at line 1"),
    "broken.json": ('[\n{"explanation": "Bad"},\n{"explanation"}\n]', "at line 3"),
    "list-line.jsonl": (LINES + "[1]\n", "line 4 is not a JSON object"),
    "texts.json": ('["Bad"]', "item 1 is not a JSON object"),
    "columns.json": ('{"explanation": ["Bad", "Worse"]}', "list of rows"),
    "indexed.json": ('{"explanation": {"0": "Bad"}}', "list of rows"),
    "splits.json": (json.dumps({"train": RECORDS, "test": RECORDS}), "'train', 'test'"),
    "two-sheets.xlsx": (workbook(A=[HEADER, *ROWS], B=[HEADER, *ROWS]), "'A', 'B'.*--sheet"),
    "cut.csv.gz": (gzip.compress(delimited().encode())[:-20], "cannot be unpacked"),
    "cut.parquet": (parquet()[:-20], "damaged"),
    "cut.xlsx": (workbook(A=[HEADER])[:-200], "damaged"),
    "empty.csv": ("", "no rows"),
    "empty.jsonl": ("\n", "no rows"),
    "empty.xlsx": (workbook(A=[]), "no rows"),
    "header-only.csv": ("explanation\n", "no rows"),
    "no-keys.json": ("[{}]", "no rows"),
    "notes.docx": ("", "must end in"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_file_and_the_cause(save, name):
    content, cause = REFUSED[name]
    with pytest.raises(MisstepError, match=f"{name}: .*{cause}"):
        read_corpus(save(name, content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encoding_option(save, encoding):
    path = save("a.csv", delimited(quoting=csv.QUOTE_ALL).encode(encoding))
    table = read_corpus(path, encoding=encoding.removesuffix("-sig")).table
    assert table.to_dicts() == RECORDS
    with pytest.raises(MisstepError, match="not a known encoding"):
        read_corpus(path, encoding="klingon")


def test_sheet_option(save):
    path = save("a.xlsx", workbook(First=[HEADER, ROWS[0]], Second=[HEADER, *ROWS[1:]]))
    assert read_corpus(path, sheet="second").table.to_dicts() == RECORDS[1:]
    with pytest.raises(MisstepError, match="'First', 'Second'"):
        read_corpus(path, sheet="third")


@pytest.mark.parametrize(
    ("name", "content", "explanations"),
    [
        ("sheets.tsv", 'id\texplanation\n1\t"Paris" is wrong\n', ['"Paris" is wrong']),
        ("inches.csv", 'id,explanation\n1,Says 5" for 6"\n', ['Says 5" for 6"']),
        ("one-column.csv", 'explanation\nBad; very\n""\n"So, so"\n', ["Bad; very", None, "So, so"]),
        ("index.csv", ";explanation\n0;Bad\n", ["Bad"]),
        ("title.csv", "Critiques\nid;reason\n1;Bad\n", ["Bad"]),
        ("name-in-data.csv", "id,comment\n1,explanation\n2,Bad\n", ["explanation", "Bad"]),
        ("one-row.json", '{"critique": "Bad", "passages": [{"text": "A"}]}', ["Bad"]),
    ],
)
def test_layouts_that_could_be_misread(save, name, content, explanations):
    assert read_corpus(save(name, content)).fields["explanation"].to_list() == explanations


def test_skipped_text_and_short_rows_are_noted(save):
    corpus = read_corpus(save("a.csv", "Batch 1\nexplanation,model\nBad,m\nWorse\n"))
    assert corpus.table.rows() == [("Bad", "m"), ("Worse", None)]
    assert "line 2 as the header" in corpus.notes[0]
    assert "first on line 4" in corpus.notes[1]


def test_workbook_cells_keep_their_values(save):
    cells = [123456789012345, "007", 0.1234567890123, 1e-12, False, "NA"]
    path = save("a.xlsx", workbook(A=[["explanation", "x"], *(["Bad", cell] for cell in cells)]))
    expected = ["123456789012345", "007", "0.1234567890123", "1e-12", "false", "NA"]
    assert read_corpus(path).table["x"].to_list() == expected


def test_names_that_a_table_cannot_hold_are_marked(save):
    table = read_corpus(save("a.csv", "explanation,x,x,,*,^a$\nBad,1,2,3,4,5\n")).table
    assert table.columns == ["explanation", "x", "x'", "column_4", "*'", "^a$'"]
    assert read_corpus(save("a.json", '{"explanation": "Bad", "*": 1}')).table["*'"][0] == 1
    pl.DataFrame({"explanation": ["Bad"], "^a$": "b"}).write_parquet(path := save("a.parquet", ""))
    assert read_corpus(path).table["^a$'"][0] == "b"


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (7, "007", ["7", "007"]),
        (1, 2.5, [1.0, 2.5]),
        (1, True, ["1", "true"]),
        (1, 10**22, ["1", "10000000000000000000000"]),
        (0.5, 2**53 + 1, ["0.5", "9007199254740993"]),
        (0.5, float("inf"), [0.5, float("inf")]),
        ("a", float("nan"), ["a", None]),
        (None, [1], [None, [1]]),
        ([1.5], [True], ["[1.5]", "[true]"]),
        ([0.5], [2**53 + 1], ["[0.5]", "[9007199254740993]"]),
        ({"a": 1}, {"b": "x"}, [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ({"a": 1}, {"a": "1"}, ['{"a":1}', '{"a":"1"}']),
        ({}, {}, ["{}", "{}"]),
    ],
)
def test_keys_and_types_that_change_late(save, monkeypatch, early, late, expected):
    monkeypatch.setattr("misstep.corpus.tables.CHUNK_ROWS", 1)
    records = [{"explanation": "Bad", "x": early}, {"new": 1, "x": late, "explanation": "Bad"}]
    table = read_corpus(save("a.jsonl", "\n".join(map(json.dumps, records)))).table
    assert table["x"].to_list() == expected
    assert table["new"].to_list() == [None, 1]


def test_label_studio_gives_a_row_per_annotation_and_keeps_unannotated_tasks(save):
    twice, never = task(RECORDS[0]), task(RECORDS[1]) | {"annotations": []}
    twice["annotations"] *= 2
    corpus = read_corpus(save("a.json", json.dumps([twice, never])))
    assert corpus.table["annotator"].to_list() == [4, 4, None]
    assert corpus.fields["left_out"].to_list() == [None, None, "empty"]


def test_a_folder_is_read_in_name_order_and_each_file_once(save, tmp_path):
    second = save("b.jsonl", '{"critique": "Second", "n": "x"}')
    save("a.csv", "explanation\nFirst\n")
    for name in ("README.md", "~$open.xlsx", ".hidden.csv", "inner/c.csv", "empty.csv"):
        save(name, "")
    corpus = read_corpus([tmp_path, str(second)])
    assert corpus.fields["explanation"].to_list() == ["First", "Second"]
    assert "'README.md', 'inner'" in corpus.notes[0]
    assert "empty.csv: it has no rows" in corpus.notes[1]


def test_a_copy_of_a_file_counts_once_and_is_noted(save):
    corpus = read_corpus([first := save("a.jsonl", LINES), save("b.jsonl", LINES)])
    assert (len(corpus.table), corpus.batch) == (3, read_corpus(first).batch)
    assert "same rows" in corpus.notes[0]


def test_overlapping_files_of_one_call_count_each_row_once(tmp_path):
    rows = pl.DataFrame({"explanation": [f"Fault {n}." for n in range(90)]}).with_row_index("id")

    def read(**parts):
        for name, part in parts.items():
            (tmp_path / name).mkdir(exist_ok=True)
            part.write_csv(tmp_path / name / "log.csv")
        return read_corpus([tmp_path / name / "log.csv" for name in parts])

    rolling = read(a=rows[:70], b=rows[20:])
    assert rolling.table["explanation"].equals(rows["explanation"])
    assert "50 row(s) are in" in rolling.notes[0]
    assert len(read(a=rows[:70].drop("id"), b=rows.drop("id")).table) == 90  # it has grown
    unclear = read(a=rows[:70].drop("id"), b=rows[20:].drop("id"))
    assert len(unclear.table) == 140
    assert "50 row(s) may be repeats" in unclear.notes[0]


def test_sources_that_hold_nothing(tmp_path):
    for source, cause in [
        (tmp_path / "gone.csv", "gone.csv: it cannot be read"),
        (tmp_path, "no file directly in it"),
        ("", "path is empty"),
        ([], "no rows"),
        (RECORDS[0], "Cannot read a dict"),
    ]:
        with pytest.raises(MisstepError, match=cause):
            read_corpus(source)


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_frames_read_as_files_do(save, make):
    corpus, from_file = read_corpus(make(RECORDS)), read_corpus(save("a.csv", delimited()))
    assert corpus.table.to_dicts() == RECORDS
    assert corpus.batch == from_file.batch


def test_pandas_types():
    day = dt.datetime(2024, 1, 2)
    frame = pd.DataFrame(
        {
            "explanation": pd.Categorical(["Bad", None]),
            "count": pd.array([1, None]),
            "mixed": [dt.date(2024, 1, 2), 3],
            "when": np.array([day, None], "M8[s]"),
            "nested": [{"a": np.array(["x"])}, None],
        },
        index=pd.Index(["a", "b"], name="id"),
    )
    assert read_corpus(frame).table.rows() == [
        ("a", "Bad", 1, "2024-01-02", day, '{"a":["x"]}'),
        ("b", None, None, "3", None, None),
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([1], [2.5], [1.0, 2.5]),
        ([2**53 + 1], [2.5], ["9007199254740993", "2.5"]),
        (pl.Series([2**63], dtype=pl.UInt64), [-1], ["9223372036854775808", "-1"]),
        ([7], ["007"], ["7", "007"]),
        (pl.Series([None], dtype=pl.String), [[1]], [None, [1]]),
    ],
)
def test_a_column_whose_type_differs_between_inputs(first, second, expected):
    frames = [pl.DataFrame({"explanation": ["Bad"], "x": x}) for x in (first, second)]
    assert read_corpus(frames).table["x"].to_list() == expected
