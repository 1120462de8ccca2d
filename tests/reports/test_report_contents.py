"""What a report holds and leaves out, seen without a browser."""

import datetime
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from pages import all_that_is_in
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs
from polars.testing import assert_frame_equal
from report_inputs import labelled, report_of, rich_rows, taxonomy_of

from misstep.cli.summary import show
from misstep.reports import ReportOptions, build_report
from misstep.reports.report import TABLE_NAMES
from misstep.reports.style import GREY, PALETTE, glyph, texture
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import Change, Proposal

EVERY_SECTION = ["overview", "map", "categories", "comparisons", "traces", "time", "rows"]
# What becomes of linear RGB, after Machado, Oliveira and Fernandes (2009).
SIGHTS = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def wordy_rows(size):
    """Texts as long as real ones, that compress worse."""
    rng = np.random.default_rng(0)
    words = pl.Series([rng.bytes(3).hex() for _ in range(3_000)])
    drawn = [words.sample(9_000, with_replacement=True, seed=seed) for seed in range(20)]
    texts = pl.select(pl.concat_str(drawn, separator=" ")).to_series()
    halves = (texts.gather(rng.integers(0, len(texts), size)) for _ in range(2))
    return labelled(
        rng.choice(list("abcdefghijkl"), size).tolist(),
        explanation=next(halves) + next(halves),
        model=rng.choice(list("uvwxyz"), size),
    )


def test_rich_rows_fill_every_section_table_and_figure():
    report = report_of(rich_rows(), by=["length"])
    assert sections(report.html()) == EVERY_SECTION
    assert set(report.tables) == set(TABLE_NAMES) - {"grader_errors", "disputed"}
    assert all(isinstance(figure, Figure) for figure in report.figures.values())
    assert {"map by family", "map by model", "rate by model in law", "share by length"} < set(
        report.figures
    )


def test_a_section_with_no_data_is_left_out():
    assert sections(report_of(labelled(["a", "b"])).html()) == [*EVERY_SECTION[:3], "rows"]
    assert sections(report_of(labelled([None, None])).html()) == ["overview", "rows"]


def test_every_row_is_counted_once():
    tables = report_of(rich_rows()).tables
    assert tables["categories"]["count"].sum() + tables["unassigned"]["count"].sum() == 1200
    assert tables["patterns"]["count"].sum() == tables["categories"]["count"].sum()
    assert set(tables["unassigned"]["reason"]) == {"faithful", "fits_nothing"}


def test_a_second_fault_is_counted_beside_the_shares_and_not_in_them():
    report = report_of(labelled(["a"] * 3 + ["b"], second_category=["b", "b", None, None]))
    table = report.tables["categories"]
    assert table["category", "share", "as_second"].rows() == [("a", 0.75, 0), ("b", 0.25, 2)]
    assert report.findings[-1] == (
        "2 rows also state a second fault. Shares count each row once, under its first category."
    )


@pytest.mark.parametrize(
    ("patterns", "tiles"), [([None] * 4, [4, 4]), (["a_0", None, None, None], [4, 4, 1])]
)
def test_patterns_may_cover_part_of_a_category_or_none_of_it(patterns, tiles):
    report = report_of(labelled(["a"] * 4, pattern=patterns))
    assert list(report.figures["treemap"].data[0].values) == tiles
    assert ("3 rows are in no pattern" in report.html()) == any(patterns)


@pytest.mark.parametrize(("weak", "bands"), [("a", 2), ("ab", 1)])
def test_families_do_not_lead_where_most_categories_suit_neither(weak, bands, capsys):
    rows = labelled(["a", "b", "c"])
    taxonomy = taxonomy_of(rows, **{id_: {"weak_family_fit": True} for id_ in weak})
    report = build_report(taxonomy, rows, ReportOptions())
    overview = report.html().partition('<section id="overview">')[2].partition("</section>")[0]
    assert ("Inference" in overview) == (bands == 2)
    assert len(report.figures["treemap"].data) == bands
    for category in taxonomy.categories:
        category.count = 1
    show(SimpleNamespace(taxonomy=taxonomy, report=report, notes=(), folder=None))
    printed = capsys.readouterr().out
    assert "33.3%" in printed
    assert ("Family" in printed) == ("Inference" in printed) == (bands == 2)


def test_root_causes_make_the_headline():
    report = report_of(labelled(["carried_forward"] * 6 + ["slip"] * 3 + ["guess"]))
    assert "root cause is “Slip”: 30%" in report.findings[0]
    assert report.findings[1].startswith("60%")
    assert report.tables["categories"]["category"].to_list()[-1] == "carried_forward"
    assert "Carried forward" not in report.html().partition('class="findings"')[0]


def test_examples_are_the_surest_and_the_least_sure_rows():
    confidence = np.linspace(0.1, 0.9, 20)
    rows = labelled(["a"] * 20 + ["b"], confidence=[*confidence, 1], runner_up=["b"] * 20 + ["a"])
    tables = report_of(rows).tables
    examples = tables["examples"].filter(category="a")
    assert examples.filter(kind="typical")["confidence"].min() > 0.7
    assert examples.filter(kind="borderline")["row"].to_list() == [1, 2]
    assert tables["categories"]["confused_with"].to_list() == ["b", "a"]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([True, False], ["false", "true"]),
        ([10, 9], ["9", "10"]),
        ([0.5, float("nan")], ["0.5", "(not given)"]),
        ([" padded ", ""], ["padded", "(not given)"]),
        ([datetime.date(2026, 1, 2), None], ["2026-01-02", "(not given)"]),
        ([{"k": 1}, {"k": 2}], ['{"k":1}', '{"k":2}']),
        ([*map(str, range(10, 40))] * 2 + ["rare"], [*map(str, range(10, 40)), "(other)"]),
    ],
)
def test_a_column_of_any_type_can_be_compared(values, shown):
    report = report_of(labelled(["a"] * len(values), OwnColumn=values), by=["own column"])
    assert report.tables["comparisons"]["value"].to_list() == shown


def test_row_order_changes_no_statistic():
    rows = rich_rows()
    taxonomy, order = taxonomy_of(rows), np.random.default_rng(0).permutation(1200)
    shuffled = Labelled(*(frame[order] for frame in vars(rows).values()))
    one, other = (build_report(taxonomy, r, ReportOptions(by=["length"])) for r in (rows, shuffled))
    assert one.findings == other.findings
    for name, table in one.tables.items():
        assert_frame_equal(*(t.drop("row", strict=False) for t in (table, other.tables[name])))


def test_the_same_rows_give_the_same_page():
    assert report_of(rich_rows()).html() == report_of(rich_rows()).html()


def test_the_page_carries_plotlys_bundle_unchanged():
    assert get_plotlyjs() in report_of(labelled(["a"])).html()


def test_a_category_keeps_its_colour_whatever_its_rank():
    rows = rich_rows()
    taxonomy = taxonomy_of(rows, kind_0={"colour": 11})
    figures = build_report(taxonomy, rows, ReportOptions()).figures
    for name in ("shares", "share by model", "first errors"):
        bars = figures[name].data[0]
        colours = zip(bars.customdata, bars.marker.color, strict=True)
        assert {c for data, c in colours if data["category"] == "kind_0"} == {PALETTE[11]}
    for name in ("map", "positions", "batches"):
        assert next(figures[name].select_traces({"name": "Kind 0"})).marker.color == PALETTE[11]
    assert PALETTE[11] in figures["treemap"].data[0].marker.colors


@pytest.mark.parametrize("sight", SIGHTS)
def test_colours_that_look_alike_differ_in_symbol_and_texture(sight):
    slots = [*range(len(PALETTE)), None]
    linear = (np.array([list(bytes.fromhex(c[1:])) for c in (*PALETTE, GREY)]) / 255) ** 2.2
    seen = np.clip(linear @ np.transpose(SIGHTS[sight]), 0, 1) ** (1 / 2.2) * 255
    close = np.triu(np.linalg.norm(seen[:, None] - seen, axis=-1) < 60, 1)
    alike = [(slots[one], slots[other]) for one, other in np.argwhere(close)]
    assert alike
    assert [(a, b) for a, b in alike if texture(a) == texture(b)] == []
    assert [(a, b) for a, b in alike if b is not None and glyph(a) == glyph(b)] == []


def test_a_headline_quotes_a_short_example_and_owns_up_to_instability():
    texts = ["Long. " * 55, "A short remark that is just as typical of the mistake."]
    rows = labelled(["a", "a", "b"], explanation=[*texts, "Other."], confidence=[1.0, 0.9, 1.0])
    taxonomy = taxonomy_of(rows, b={"stability": 0.49})
    first, second = re.findall(
        "<article.*?</article>", build_report(taxonomy, rows, ReportOptions()).html(), re.S
    )
    assert texts[1] in first
    assert ("unstable" in first, "unstable" in second) == (False, True)


def test_names_that_begin_alike_are_told_apart_in_every_figure():
    rows, start = rich_rows(), "Mixed: contradicts the source, "
    names = {"kind_0": {"name": start + "shifted"}, "kind_1": {"name": start + "unsupported"}}
    figures = build_report(taxonomy_of(rows, **names), rows, ReportOptions()).figures
    shown = [[trace.name for trace in figures[name].data] for name in ("positions", "batches")]
    for first, second, *_ in (*shown, [name.text for name in figures["map"].layout.annotations]):
        assert (first.endswith("shifted"), second.endswith("unsupported")) == (True, True)


def test_the_latest_of_many_batches_is_named_on_the_axis():
    rows = labelled(["a"] * 12, batch=list("abcdefghijkl"))
    assert report_of(rows).figures["batches"].layout.xaxis.tickvals == (2, 4, 6, 8, 10, 12)


def test_over_time_has_the_drift_the_new_categories_and_the_versions():
    rows = labelled(["a"] * 150 + ["late"] * 50, batch=["one"] * 100 + ["two"] * 100)
    taxonomy, day = taxonomy_of(rows), datetime.date(2026, 1, 8)
    taxonomy.history = [
        Change(version=1, date=day, action="discover", summary="Found one category."),
        Change(version=2, date=day, action="grow", summary="Added Late.", rows_moved=50),
    ]
    waiting = taxonomy.categories[0].model_copy(update={"id": "new", "name": "Waiting kind"})
    taxonomy.pending = [Proposal(category=waiting, family="inference", centres="0" * 32 + ".npz")]
    report = build_report(taxonomy, rows, ReportOptions())
    section = report.html().partition('<section id="time">')[2].partition("</section>")[0]
    for text in ("Late rose by 50.0 points", "New: ", "Added Late.", "Waiting kind"):
        assert text in section
    assert any("latest batch" in finding and "rose" in finding for finding in report.findings)


def test_without_texts_nothing_from_the_rows_is_left():
    texts = {
        name: [f"secret {name} {n}" for n in range(40)]
        for name in ("explanation", "evidence", "step", "id")
    }
    texts["second_category"] = ["slip_secret", "secret_words", None, None] * 10
    rows = labelled(["secret_words", "slip_secret", "slip", None] * 10, **texts)
    taxonomy = taxonomy_of(
        rows,
        secret_words={
            "named_by": "phrases",
            "catalogue_kind": None,
            "definition": "As in secret.",
            "from_rows": ["id", "name", "definition"],
        },
        slip_secret={
            "name": "Slip: secret",
            "catalogue_kind": "slip",
            "definition": "A sum is wrong.",
            "from_rows": ["id", "name"],
        },
    )
    for category in taxonomy.categories:
        category.keywords = category.examples = ["secret"]
        category.sub_flags[0].name = "secret"
        category.reword(True, annotator_question="Does it say secret?")
    waiting = taxonomy.categories[0].model_copy(update={"id": "new_secret", "colour": 9})
    taxonomy.pending = [Proposal(category=waiting, family="inference", centres="0" * 32 + ".npz")]
    taxonomy.made.warnings = ["The LLM did not name 'secret'."]
    change = Change(version=2, date=datetime.date(2026, 1, 1), action="grow", summary="secret")
    taxonomy.history = [change, change]
    options = ReportOptions(by=["explanation", "id"], texts=False)
    report = build_report(taxonomy, rows, options)
    page = all_that_is_in(report.html())
    tables = "".join(table.write_json() for table in report.tables.values())
    figures = "".join(figure.to_json() for figure in report.figures.values())
    assert "secret" not in (page + tables + figures).lower()
    assert "A sum is wrong." in page
    assert report.tables["categories"]["count"].to_list() == [10, 10, 10]
    assert "secret step" in all_that_is_in(build_report(taxonomy, rows, ReportOptions()).html())


def test_the_page_stays_small_and_says_when_it_samples():
    small, large = (report_of(wordy_rows(size)).html() for size in (30_000, 1_000_000))
    assert len(small.encode()) < 15e6
    assert len(large.encode()) <= 2 * len(small.encode())
    assert "of the 30,000 labelled rows" in small
    assert "of the 1,000,000 rows" in large


@pytest.mark.parametrize("category", ["a", None])
def test_a_page_for_one_row_imports_nothing_slow(category):
    script = (
        f"import sys, report_inputs as r; r.report_of(r.labelled([{category!r}])).html(); "
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[1])
    slow = {"plotly.graph_objects", "plotly.graph_objs", "pandas", "scipy", "sklearn"}
    assert slow.isdisjoint(modules.decode().split())
