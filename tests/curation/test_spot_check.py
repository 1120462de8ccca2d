"""A sample goes out as a spreadsheet, and comes back as precision and corrections."""

import zipfile

import polars as pl
import pytest
from living import cli, copied, labels_in, whole

import misstep
from misstep import MisstepError
from misstep.corpus.check_sheet import read_answers


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


@pytest.fixture
def sheet(folder, tmp_path):
    misstep.edit(folder).sample(tmp_path / "sample.csv", per_category=8)
    return pl.read_csv(tmp_path / "sample.csv", infer_schema=False)


def answered(sheet, category, *answers):
    rows = sheet.filter(category_id=category.id).head(len(answers))
    verdicts, corrections = zip(*answers, strict=True)
    return rows.with_columns(is_right=pl.Series(verdicts), right_category=pl.Series(corrections))


def test_the_sample_is_stratified_and_repeats_with_its_seed(folder, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        cli(
            "edit", folder, "sample", tmp_path / f"{name}.xlsx", "--per-category", 5, "--seed", seed
        )
    a, b, c = (pl.read_excel(tmp_path / f"{name}.xlsx") for name in "abc")
    sizes = {category.id: min(5, category.count) for category in whole(folder).categories}
    assert dict(a["category_id"].value_counts().rows()) == sizes
    assert a.equals(b)
    assert not a.equals(c)
    with pytest.raises(MisstepError, match="--overwrite"):
        misstep.edit(folder).sample(tmp_path / "a.xlsx")
    with pytest.raises(MisstepError, match="no row is checked"):
        misstep.edit(folder).correct(tmp_path / "a.xlsx")


def test_text_stays_text(folder, tmp_path):
    texts = ["=SUM(A1) is added up wrongly: 2 + 2 is 4, not 5.", "<r>7 times 8 is 56, not 54.</r>"]
    misstep.ingest(pl.DataFrame({"explanation": texts, "step": ["@cmd", "007"]}), folder)
    for name in ("all.xlsx", "all.csv"):
        misstep.edit(folder).sample(tmp_path / name, per_category=1000)
    with zipfile.ZipFile(tmp_path / "all.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    cells = pl.read_excel(tmp_path / "all.xlsx")
    assert set(texts) <= set(cells["explanation"].str.strip_chars())
    assert "007" in cells["step"]
    assert (f"'{texts[0]}", "'@cmd") in pl.read_csv(tmp_path / "all.csv")[:, :2].rows()


def test_corrections_give_precision_and_outlive_batches_and_edits(folder, sheet, example, tmp_path):
    one, two, three = whole(folder).categories[:3]
    answers = [("Yes ", None), ("no", two.name.upper()), (None, two.id), ("no", None)]
    filled = pl.concat([answered(sheet, one, *answers), answered(sheet, two, ("y", ""))])
    filled.reverse().write_excel(path := tmp_path / "checked.xlsx")
    editor = misstep.edit(folder)
    assert editor.correct(path, dry_run=True).change is None
    check = editor.correct(path)
    assert check.precision["category", "checked", "precision"].rows() == [
        (one.id, 4, 0.25),
        (two.id, 1, 1.0),
    ]
    assert check.precision["low", "high"].row(0) == pytest.approx((0.046, 0.699), abs=0.001)
    assert check.change.rows_moved - check.change.rows_followed == 3
    assert "No label was changed" in cli("edit", folder, "correct", path)

    editor.merge(three.id, two.id)
    misstep.ingest(example.with_columns(round=2), folder)
    labels = labels_in(folder)
    for text, right in zip(filled["explanation"], [one.id, three.id, three.id, None], strict=False):
        assert labels.filter(explanation=text)["category"].to_list() == [right] * 2
    editor.sample(tmp_path / "next.csv", per_category=1000)
    assert not set(pl.read_csv(tmp_path / "next.csv")["explanation"]) & set(filled["explanation"])

    editor.undo(), editor.undo()
    sizes = {category.id: category.count for category in whole(folder).categories}
    assert (sizes[one.id], sizes[two.id]) == (2 * one.count, 2 * two.count)


def test_a_dry_run_needs_no_right_to_write(folder, sheet, tmp_path):
    answered(sheet, whole(folder).categories[0], ("yes", "")).write_csv(tmp_path / "checked.csv")
    (folder / "store" / ".lock").unlink(missing_ok=True)
    (folder / "store" / ".lock").mkdir()
    check = misstep.edit(folder).correct(tmp_path / "checked.csv", dry_run=True)
    assert check.precision["precision"].to_list() == [1.0]
    with pytest.raises(MisstepError, match="Cannot write"):
        misstep.edit(folder).correct(tmp_path / "checked.csv")


def test_answers_are_spelled_as_in_any_input(tmp_path):
    words = ["WAHR", "Yes.", "1,0", "✓", "FAUX", "Ｎｏ", "0.0", "Wrong"]
    cells = {"is_right": words, "row_key": "k", "category_id": "c", "right_category": None}
    pl.DataFrame(cells).write_csv(path := tmp_path / "checked.csv")
    assert [answer.is_right for answer in read_answers(path, None)] == [True] * 4 + [False] * 4


def test_label_keeps_to_the_corrections(folder, sheet, example, tmp_path):
    one, two = whole(folder).categories[:2]
    filled = answered(sheet, one, ("no", two.id), ("no", "none"))
    filled.write_csv(tmp_path / "checked.csv")
    misstep.edit(folder).correct(tmp_path / "checked.csv")
    rows = filled.select("explanation", "step")
    again = misstep.label(example, folder)
    assert again.taxonomy.families == whole(folder).families
    for taxonomy in (folder, misstep.load(folder), again):
        assert misstep.label(rows, taxonomy).labels["category"].to_list() == [two.id, None]
    first = misstep.load(folder, version=1)
    assert misstep.label(rows, first).labels["category"].to_list() == [one.id, one.id]


def test_a_sheet_is_still_read_after_a_merge(folder, sheet, tmp_path):
    one, two, three = whole(folder).categories[:3]
    filled = [answered(sheet, two, ("yes", "")), answered(sheet, three, ("no", two.name))]
    pl.concat(filled).write_csv(tmp_path / "checked.csv", separator=";")
    misstep.edit(folder).merge(one.id, two.id)
    check = misstep.edit(folder).correct(tmp_path / "checked.csv")
    assert check.precision["category", "precision"].rows() == [(one.id, 1.0), (three.id, 0.0)]
    assert check.change.rows_moved - check.change.rows_followed == 1
    assert (
        labels_in(folder).join(pl.concat(filled), "explanation")["category"].to_list()
        == [one.id] * 2
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"is_right": "maybe"}, "is_right is 'maybe' for row_key"),
        ({"is_right": "no", "right_category": "Typo"}, "row_key .* no category 'Typo'"),
        ({"is_right": "yes", "right_category": "none"}, "Clear one"),
        ({"is_right": "yes", "row_key": "elsewhere-row1"}, "no such row"),
    ],
)
def test_an_unclear_answer_is_refused(folder, sheet, tmp_path, cells, message):
    filled = sheet.head(1).with_columns(**{name: pl.lit(text) for name, text in cells.items()})
    filled.write_csv(tmp_path / "checked.csv")
    with pytest.raises(MisstepError, match=message):
        misstep.edit(folder).correct(tmp_path / "checked.csv")
    assert whole(folder).version == 1
