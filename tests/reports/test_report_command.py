"""`misstep report`, the report's options on other commands, and the totals file."""

import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import polars as pl
import pytest
from typer.testing import CliRunner

import misstep
from misstep.cli.app import app
from misstep.store.folder import open_taxonomy, writing_to


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def comparisons(folder):
    return pl.read_parquet(folder / "statistics" / "comparisons.parquet")


@pytest.fixture
def folder(example_folder, tmp_path):
    return shutil.copytree(example_folder, tmp_path / "taxonomy")


@pytest.fixture
def totals(example, tmp_path):
    example.select(pl.col("dataset").unique(), steps=1000).write_csv(tmp_path / "totals.csv")
    return tmp_path / "totals.csv"


def test_lost_views_come_back_as_they_were(folder):
    before = contents(folder)
    shutil.rmtree(folder / "statistics")
    for name in ("report.html", "labels.parquet"):
        (folder / name).unlink()
    assert "most common" in run("report", folder)
    after = contents(folder)
    assert after.keys() == before.keys()
    assert [path for path in after if after[path] != before[path]] == []


def test_the_folder_remembers_each_option_until_it_is_given_again(folder, totals):
    version = open_taxonomy(folder).version
    run("report", folder, "--by", "intended_kind", "--no-texts")
    run("report", folder, "--totals", totals)
    totals.unlink()
    run("report", folder)
    assert set(comparisons(folder)["by"]) == {"dataset", "intended_kind"}
    assert set(comparisons(folder).filter(measure="rate")["of"]) == {1000}
    assert not (folder / "statistics" / "examples.parquet").exists()
    run("report", folder, "--by", "", "--totals", "", "--texts")
    taxonomy = open_taxonomy(folder)
    assert (taxonomy.made.settings.report, taxonomy.version) == (misstep.ReportOptions(), version)


def test_a_copy_for_sharing_quotes_nothing_and_leaves_the_folder_alone(folder, tmp_path):
    before, copy = contents(folder), tmp_path / "new" / "shared.html"
    run("report", folder, "--no-texts", "--out", copy)
    assert contents(folder) == before
    page = copy.read_text("utf-8").partition("<script")[0]
    patterns = [p for category in open_taxonomy(folder).categories for p in category.sub_flags]
    assert [text for pattern in patterns for text in pattern.examples if text in page] == []
    assert "<blockquote" not in page
    with pytest.raises(misstep.MisstepError, match="--overwrite"):
        misstep.report(folder, out=copy)
    run("report", folder, "--out", copy, "--overwrite")
    assert copy.read_bytes() == (folder / "report.html").read_bytes()


def test_a_refusal_changes_nothing(folder, totals):
    before = contents(folder)
    totals.write_text("annotator,steps\nx,10\n")
    with pytest.raises(misstep.MisstepError, match=r"'nowhere'.*'dataset'"):
        run("report", folder, "--by", "nowhere")
    with pytest.raises(misstep.MisstepError, match="'annotator'"):
        run("report", folder, "--totals", totals)
    with pytest.raises(misstep.MisstepError, match="page to write"):
        run("report", folder, "--out", folder / "taxonomy.json", "--overwrite")
    with pytest.raises(misstep.MisstepError, match="discover"):
        run("report", folder / "mistyped")
    assert contents(folder) == before
    assert not (folder / "mistyped").exists()


def test_it_waits_for_another_writer(folder):
    (folder / "report.html").unlink()
    with ThreadPoolExecutor() as pool:
        with writing_to(folder):
            drawing = pool.submit(misstep.report, folder)
            assert not wait([drawing], timeout=2).done
        assert drawing.result().html() == (folder / "report.html").read_text("utf-8")


def test_label_takes_the_same_options_and_report_says_so(example, example_folder, totals, tmp_path):
    example.head(40).write_csv(rows := tmp_path / "rows.csv")
    options = ("--by", "intended_kind", "--totals", totals, "--no-texts")
    run("label", rows, "--taxonomy", example_folder, "--out", tmp_path / "out", *options)
    found = set(comparisons(tmp_path / "out")["by", "measure"].rows())
    assert found == {("dataset", "share"), ("dataset", "rate"), ("intended_kind", "share")}
    assert not (tmp_path / "out" / "statistics" / "examples.parquet").exists()
    before = contents(tmp_path / "out")
    with pytest.raises(misstep.MisstepError, match=r"`misstep label`.* again with --overwrite"):
        run("report", tmp_path / "out")
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    "text",
    [
        "model,steps\nx,1200\n",
        'Model Name,Total steps\n x ,"1,200"\n',
        "Checked steps\n\nmodel;n\nx;1.200\n",
        "model;steps\nx;1\u202f200,00\n",
        "steps,model\n1200.0,x\n",
    ],
)
def test_totals_are_read_as_people_save_them(text, totals):
    totals.write_text(text, "utf-8")
    assert [(t.group, t.steps) for t in misstep.read_totals(totals)] == [({"model": "x"}, 1200)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"model,steps\nx,{bad}\n", "total for 'x'") for bad in ("", "0", "-3", "1.5", "5.000")),
        ("model,steps\n", "no totals"),
        ("model,checked\nx,3\n", "`steps`"),
        ("steps\n3\n", "names a group"),
        ("model,steps,n\nx,3,4\n", "one column of counts"),
    ],
)
def test_bad_totals_are_refused_with_the_cause(text, cause, totals):
    totals.write_text(text)
    with pytest.raises(misstep.MisstepError, match=f"totals.csv: .*{cause}"):
        misstep.read_totals(totals)
