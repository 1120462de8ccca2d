"""Where rows come from: their files, or a list of strings."""

import polars as pl
import pytest
from living import copied
from tool_logs import LOGS

import misstep
from misstep.corpus import read_corpus


def test_rows_remember_their_file_which_is_no_part_of_the_batch(tmp_path):
    frames = [pl.DataFrame({"explanation": [text]}) for text in ("Bad sum", "Bad sign", "Bad unit")]
    files = [tmp_path / name / "rows.csv" for name in "ab"]
    for frame, file in zip(frames, files, strict=False):
        file.parent.mkdir()
        frame.write_csv(file)
    corpus = read_corpus([*files, frames[2]])
    assert corpus.table["source_file"].to_list() == ["a/rows.csv", "b/rows.csv", None]
    assert corpus.batch == read_corpus(frames).batch
    assert read_corpus(files[0]).table.equals(frames[0])
    assert set(read_corpus(LOGS / "inspect.eval").table["source_file"]) == {"inspect.eval"}


def test_a_row_in_two_files_counts_once_and_a_list_names_no_files(
    tmp_path, example, example_folder
):
    folder = copied(example_folder, tmp_path)
    rows = example[:9].select(pl.col("explanation") + " Again.").with_row_index("id", 9000)
    a, b, whole = (tmp_path / f"{name}.csv" for name in ("a", "b", "whole"))
    for part, path in ((rows[:3], a), (rows[3:6], b), (rows, whole)):
        part.write_csv(path)
    assert [misstep.ingest(source, folder).rows for source in ([a, b], whole)] == [6, 3]
    assert misstep.ingest(["Half of 12 is 6, not 7."], folder).taxonomy.batches[-1].files == []


@pytest.mark.parametrize(
    "texts",
    [
        ["The sum is wrong.", "N/A", "", None, "...", "The agent never once opened config.json"],
        ["the answer adds where it should multiply"],
        ["这一步算错了。"],
        ["wrong sign", "bad unit"] * 5,
    ],
)
def test_a_list_of_explanations(texts):
    corpus = read_corpus(texts)
    assert corpus.table["explanation"].to_list() == texts
    assert "as explanations, and not as paths" in corpus.notes[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["reslts.json"],
        ["logs", "old logs"],
        ["My notes on the runs of last week.csv"],
        ["/home/me/My runs of the week before last"],
        ["results.jsn"],
        [f"run {number}.csv" for number in range(20)],
    ],
)
def test_a_mistyped_path_is_no_explanation(texts):
    with pytest.raises(misstep.MisstepError, match="it cannot be read"):
        read_corpus(texts)


def test_a_path_among_explanations_is_refused():
    with pytest.raises(misstep.MisstepError, match=r"looks like a path: 'reslts\.json'"):
        read_corpus(["The sum is wrong.", "reslts.json"])
