"""Paths into nested records, `--where`, and Hugging Face datasets."""

import json
from types import SimpleNamespace

import polars as pl
import pytest
from tool_logs import LOGS

from misstep.corpus import limits, read_corpus
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns

RECORDS = [
    {
        "id": "q1",
        "success": False,
        "info": {
            "model": "small",
            "checks": [
                {"name": "sum", "success": False, "why": "The sum is wrong.", "model": "judge"},
                {"name": "tone", "success": True, "why": "The tone is fine.", "model": "judge"},
            ],
        },
    },
    {"id": "q2", "success": True, "info": {"model": "large", "checks": []}},
]
WHY = "info.checks[].why"


def saved(folder, document, name="a.json"):
    (folder / name).write_text(json.dumps(document))
    return folder / name


@pytest.fixture(params=["json", "wrapped", "parquet", "csv", "frame", "pandas"])
def source(request, tmp_path):
    frame = pl.DataFrame(RECORDS)
    match request.param:
        case "json":
            return saved(tmp_path, RECORDS)
        case "wrapped":
            return saved(tmp_path, {"info": {"pages": 1}, "data": RECORDS})
        case "parquet":
            frame.write_parquet(tmp_path / "a.parquet")
        case "csv":
            frame.with_columns(pl.col("info").struct.json_encode()).write_csv(tmp_path / "a.csv")
        case "pandas":
            import pandas as pd

            return pd.DataFrame(RECORDS)
        case _:
            return frame
    return tmp_path / f"a.{request.param}"


def test_each_item_is_a_row_with_its_own_verdict(source):
    corpus = read_corpus(source, Columns(explanation=WHY, model="info.model"))
    assert corpus.fields["id", "model", "explanation", "faithful"].rows() == [
        ("q1", "small", "The sum is wrong.", False),
        ("q1", "small", "The tone is fine.", True),
        ("q2", "large", None, None),
    ]
    assert corpus.fields["trace"].is_duplicated().to_list() == [True, True, False]
    assert corpus.table["info.checks[].name"].to_list() == ["sum", "tone", None]
    assert corpus.table["info"].to_list()[0] == {"model": "small"}


def test_the_message_names_the_likely_paths(source):
    with pytest.raises(MisstepError, match=r"Likely: 'info.checks\[\].why'\.$"):
        read_corpus(source)


def test_a_path_from_the_top_of_a_document(tmp_path):
    path = saved(tmp_path, {"run": {"cases": RECORDS, "others": [{"a": 1}]}, "config": {"b": 2}})
    with pytest.raises(MisstepError, match=r"a path: 'run.cases\[\].info.checks\[\].why'"):
        read_corpus(path)
    corpus = read_corpus(path, Columns(explanation=f"run.cases[].{WHY}", id="run.cases[].id"))
    assert corpus.fields["id", "model"].rows() == [("q1", None), ("q1", None), ("q2", None)]
    assert corpus.fields["trace"].n_unique() == 2 and "config" not in corpus.table


def test_keys_with_dots_and_a_score_beside_the_explanation():
    scores = [{"gpt-4.1": {"reasoning": "The sum is wrong.", "score": s}} for s in (0.2, 0.9)]
    frame, path = pl.DataFrame({"scores": scores}), "scores.gpt-4.1.reasoning"
    assert read_corpus(frame, Columns(explanation=path)).unused_scores == ("scores.gpt-4.1.score",)
    passed = read_corpus(frame, Columns(explanation=path, pass_at_least=0.5)).fields["faithful"]
    assert passed.to_list() == [False, True]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"explanation": "info.checks[].wyh"}, r"not among .* Likely: 'info.checks\[\].why'"),
        ({"explanation": WHY, "id": "info.tags[]"}, "separate lists"),
        ({"explanation": WHY, "where": ["colour=red"]}, "--where 'colour' is not among"),
        ({"explanation": WHY, "where": ["id"]}, "must be NAME=VALUE"),
        ({"explanation": WHY, "where": ["id=q9"]}, "No row meets"),
    ],
)
def test_refusals(columns, message):
    with pytest.raises(MisstepError, match=message):
        read_corpus(pl.DataFrame(RECORDS), Columns(**columns))


def test_other_rows_of_a_file_are_another_batch():
    def read(*where):
        return read_corpus(pl.DataFrame(RECORDS), Columns(explanation=WHY, where=where))

    sums, rest = read("info.checks[].name=SUM"), read("info.checks[].name!=sum", "id=q1")
    assert [*sums.fields["faithful"], *rest.fields["faithful"]] == [False, True]
    assert len({sums.batch, rest.batch, read().batch}) == 3


def test_remembered_paths_and_conditions_leave_a_flat_file_alone():
    flat = pl.DataFrame({"explanation": ["The sum is wrong."], "info": ["none"]})
    remembered = Columns(explanation=WHY, where=["info.checks[].name=sum"])
    assert read_corpus(flat, remembered=remembered).table.equals(flat)


def test_a_record_is_not_repeated_past_the_limit(monkeypatch):
    frame = pl.DataFrame({"prompt": ["p" * 1000] * 2, "faults": [["Bad sum"] * 50] * 2})
    assert len(read_corpus(frame, Columns(explanation="faults[]")).fields) == 100
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50_000)
    with pytest.raises(MisstepError, match="it holds over"):
        read_corpus(frame, Columns(explanation="faults[]"))


def test_reasoning_is_the_last_of_the_usual_names():
    frame = pl.DataFrame({"reasoning": ["First I add."], "notes": ["The sum is wrong."]})
    assert read_corpus(frame).fields["explanation"][0] == "The sum is wrong."
    assert read_corpus(frame.drop("notes")).fields["explanation"][0] == "First I add."


def test_a_saved_dataset():
    table = read_corpus(LOGS / "dataset").table
    expected = [("test", "incorrect"), ("train", "incorrect"), ("train", "correct")]
    assert table["split", "label"].rows() == expected
    assert read_corpus(LOGS / "dataset/train").fields["faithful"].to_list() == [False, True]


def test_a_copy_of_a_datasets_repository(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "README.md").touch()
    for split in ("train", "test"):
        shard = tmp_path / f"data/{split}-00000-of-00001.parquet"
        pl.DataFrame({"explanation": [f"Bad {split}"]}).write_parquet(shard)
    assert read_corpus(tmp_path).fields["explanation"].to_list() == ["Bad test", "Bad train"]


def test_compressed_arrow_is_refused(tmp_path):
    pl.DataFrame({"explanation": ["Bad sum"]}).write_ipc_stream(
        tmp_path / "a.arrow", compression="zstd"
    )
    with pytest.raises(MisstepError, match="compressed Arrow"):
        read_corpus(tmp_path / "a.arrow")


def test_dataset_objects():
    """`datasets` is no dependency, so this has only the parts of its interface that are used."""
    dataset = SimpleNamespace(
        features={"label": SimpleNamespace(names=["incorrect", "correct"]), "explanation": None},
        with_format=lambda type: [{"explanation": "Bad sum", "label": 0}],
    )
    assert read_corpus(dataset).table.rows() == [("Bad sum", "incorrect")]
    assert read_corpus({"test": dataset}).table.rows() == [("test", "Bad sum", "incorrect")]
