import csv
import json
import shutil

import polars as pl
import pytest
from typer.testing import CliRunner

import misstep
from misstep.cli.app import app
from misstep.corpus.formats.spreadsheet import as_csv
from misstep.judges.prompts import INSTRUCTIONS
from misstep.reports.guide import annotation_guide
from misstep.store.rubrics import read_rubric


@pytest.fixture(scope="module")
def exported(example_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("export")
    misstep.export(example_folder, out)
    return out


def test_track_files_give_judges_the_same_categories(exported, example_folder):
    def choices(source):
        return sorted(read_rubric(source), key=lambda choice: choice.id)

    assert choices(exported) == choices(example_folder)
    for path in exported.glob("taxonomy_*.json"):
        track = json.loads(path.read_bytes())
        assert track["total_categories"] == len(track["categories"])
        for category in track["categories"]:
            assert set(category) == {"id", "name", "annotator_question", "definition", "sub_flags"}
            assert all(set(flag) == {"id", "name"} for flag in category["sub_flags"])


def test_the_guide_and_the_prompt_cover_every_category(exported, example_result):
    guide = (exported / "annotation_guide.md").read_text("utf-8").replace("\\", "")
    prompt = (exported / "judge_prompt.txt").read_text("utf-8")
    assert prompt.startswith(INSTRUCTIONS)
    for category in example_result.taxonomy.categories:
        for text in (category.id, category.name, category.definition, category.annotator_question):
            assert text in guide
            assert text in prompt
        assert " ".join(category.examples[0].split()) in guide


def test_labels_are_those_of_the_parquet_file(exported, example_folder):
    labels = pl.read_parquet(example_folder / "labels.parquet")
    assert pl.read_ndjson(exported / "labels.jsonl", schema=labels.schema).equals(labels)
    sheet = pl.read_csv(exported / "labels.csv", schema={**labels.schema, "categories": pl.String})
    listed = pl.col("categories").str.json_decode(labels.schema["categories"])
    assert sheet.with_columns(listed).equals(labels)


def test_no_cell_of_the_csv_is_a_formula():
    texts = ["=1+1", "+1", "-1 is wrong", "@A1", " =1", "\t1", "a = b", "两行\n=二"]
    table = pl.DataFrame({"=name": texts}).with_columns(
        number=-1.5, nested=pl.lit([1, 2]), kind=pl.lit("=a", pl.Categorical), raw=pl.lit(b"\0")
    )
    content = as_csv(table)
    header, *rows = csv.reader(content.decode("utf-8-sig").splitlines(keepends=True))
    assert content.startswith(b"\xef\xbb\xbf")
    assert header[0] == "'=name"
    assert [row[0] for row in rows] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert rows[0][1:4] == ["-1.5", "[1,2]", "'=a"]


def test_text_in_the_guide_is_not_markup(example_result):
    taxonomy = example_result.taxonomy.model_copy(deep=True)
    taxonomy.categories[0].examples = ["<b>bold</b> ![a](b.png)\n# heading"]
    assert r"\<b\>bold\</b\> !\[a\](b.png) \# heading" in annotation_guide(taxonomy)
    taxonomy.made.settings.report.texts = False
    assert "heading" not in annotation_guide(taxonomy)


def test_the_command_replaces_only_its_own_export(example_folder, tmp_path):
    folder = shutil.copytree(example_folder, tmp_path / "taxonomy")
    for _ in range(2):
        result = CliRunner().invoke(app, ["export", str(folder), "--format", "csv"])
        assert result.stdout == f"Wrote {folder / 'export' / 'labels.csv'}\n"
    (theirs := tmp_path / "labels.csv").write_text("theirs")
    with pytest.raises(misstep.MisstepError, match="--overwrite"):
        misstep.export(folder, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"taxonomy", "labels.csv"}
    assert misstep.export(folder, tmp_path, formats="csv", overwrite=True) == [theirs]
    assert theirs.read_text("utf-8") != "theirs"


def test_bad_arguments_are_refused(example_folder, tmp_path):
    with pytest.raises(misstep.MisstepError, match="not 'xml'"):
        misstep.export(example_folder, tmp_path, formats=["xml"])
    with pytest.raises(misstep.MisstepError, match="misstep discover"):
        misstep.export(tmp_path)


def test_each_category_has_its_failing_cases_once(example_folder, example, tmp_path):
    folder = shutil.copytree(example_folder, tmp_path / "taxonomy")
    twice = example[:30].join(pl.DataFrame({"epoch": [1, 2]}), how="cross")
    misstep.ingest(twice, folder)
    labels = misstep.load(folder).labels.drop_nulls("category")
    paths = misstep.export(folder, formats="regression")
    assert {path.stem for path in paths} == set(labels["category"])
    for path in paths:
        cases = [json.loads(line) for line in path.read_bytes().splitlines()]
        expected = labels.filter(category=path.stem)["batch", "id", "step"].unique().rows()
        assert sorted((c["batch"], c["id"], c["step"]) for c in cases) == sorted(expected)

    misstep.edit(folder).merge(paths[0].stem, paths[1].stem)
    assert len(misstep.export(folder, formats="guide")) == 1
    living = {category.id for category in misstep.load(folder).taxonomy.categories}
    assert {path.stem for path in paths[0].parent.iterdir()} == living
