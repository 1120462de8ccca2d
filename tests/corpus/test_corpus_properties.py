"""What holds for any input, tried on seeded random ones."""

import csv
import io
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misstep.corpus import read_corpus
from misstep.schema.errors import MisstepError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

awkward = "aé错 ,;\t|\n\"'\\0"
texts = st.text(awkward, max_size=8)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | texts
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)
records = st.lists(
    st.fixed_dictionaries({"explanation": texts}, optional={"x": values, "y": scalars}),
    min_size=1,
    max_size=5,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def save(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def without_gaps(value):
    """A table does not tell a missing key from a null, though it must tell true from 1."""
    if isinstance(value, dict):
        return {key: without_gaps(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_gaps(item) for item in value]
    return (isinstance(value, bool), value)


@seeded
@given(rows=records)
def test_every_record_appears_once_in_order_with_its_values(folder, rows):
    corpus = read_corpus(save(folder / "a.jsonl", rows))
    assert len(corpus.fields) == len(rows)
    for row, read in zip(rows, corpus.table.to_dicts(), strict=True):
        for name, value in row.items():
            is_json_text = isinstance(read[name], str) and not isinstance(value, str)
            cell = json.loads(read[name]) if is_json_text else read[name]
            assert without_gaps(cell) == without_gaps(value)
    stored = io.BytesIO()
    corpus.table.write_parquet(stored)
    assert pl.read_parquet(stored.getvalue()).equals(corpus.table)


@seeded
@given(
    cells=st.lists(texts.map(lambda text: text.strip(" ")), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_every_delimited_row_appears_once_in_order(folder, cells, delimiter, line_end):
    rows = [(f"{number:03}", cell or None) for number, cell in enumerate(cells)]
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=delimiter, lineterminator=line_end)
        writer.writerows([("id", "explanation"), *rows])
    assert read_corpus(folder / "a.csv").table.rows() == rows


@seeded
@given(counts=st.lists(st.integers(1, 3), min_size=1, max_size=5), extra=values)
def test_every_step_appears_once_in_order_in_its_trace(folder, counts, extra):
    places = [(trace, step) for trace, count in enumerate(counts) for step in range(count)]
    traces = [
        {"steps": [{"explanation": f"{t} {s}", "x": extra if s else t} for s in range(count)]}
        for t, count in enumerate(counts)
    ]
    fields = read_corpus(save(folder / "a.jsonl", traces)).fields
    assert fields["explanation"].to_list() == [f"{t} {s}" for t, s in places]
    assert fields.select(pl.col("trace").rle_id(), pl.col("step_number") - 1).rows() == places
    assert fields["trace"].n_unique() == len(counts)


@seeded
@given(rows=records, data=st.data())
def test_the_batch_depends_on_the_rows_and_not_on_their_order_or_file(folder, rows, data):
    batch = read_corpus(save(folder / "a.jsonl", rows)).batch
    shuffled = [dict(reversed(row.items())) for row in data.draw(st.permutations(rows))]
    assert read_corpus(save(folder / "other.jsonl", shuffled)).batch == batch
    assert read_corpus(save(folder / "a.jsonl", [*rows, rows[0]])).batch != batch
    assert read_corpus(save(folder / "a.jsonl", [rows[0] | {"z": 1}, *rows[1:]])).batch != batch


def test_the_batch_hash_is_stable_across_versions_and_splits():
    frame = pl.DataFrame({"explanation": ["Bad", "Worse"], "n": [1, None], "x": [[0.5], None]})
    assert (
        read_corpus(frame).batch == read_corpus([frame[1:], frame[:1]]).batch == "690ad506d95459cd"
    )


@seeded
@given(
    suffix=st.sampled_from(["csv", "tsv", "json", "parquet", "xlsx", "csv.gz"]),
    start=st.sampled_from([b"", b"id,explanation\n", b'{"explanation":', b'[{"steps":[']),
    rest=st.binary(max_size=20) | st.text(awkward + "{}[]:").map(str.encode),
)
def test_any_bytes_are_read_or_refused_plainly(folder, suffix, start, rest):
    (path := folder / f"noise.{suffix}").write_bytes(start + rest)
    try:
        corpus = read_corpus(path)
    except MisstepError as error:
        assert str(error).startswith(str(path))
    else:
        assert len(corpus.table) == len(corpus.fields) > 0
