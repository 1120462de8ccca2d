"""`misstep review` in Chromium and Firefox. An error in the page fails the test."""

import csv
import re
import shutil

import polars as pl
import pytest
from firefox import firefox
from living import kinds, whole
from pages import MARKUP, lasso
from playwright.sync_api import expect

import misstep
from misstep.reports import sample
from misstep.schema.taxonomy import Total
from misstep.store.folder import open_taxonomy

expect.set_options(timeout=30_000)

SAMPLE = 250
SETTLED = "#sections:not([aria-busy])"


@pytest.fixture
def folder(format1):
    """A folder with a pending category, totals, and traces that have two errors each."""
    folder = format1
    texts = misstep.load(folder).rows.fields["explanation"].drop_nulls().head(24) + " Indeed."
    traces = pl.DataFrame({"explanation": texts}).select(
        "explanation",
        trace_id=pl.int_range(24) // 2,
        step_number=pl.int_range(24) % 2 + 1,
        model=pl.Series(["a", "a", "b", "b"] * 6),
    )
    totals = [Total(group={"model": model}, steps=1000) for model in "ab"]
    misstep.ingest(traces, folder, report=misstep.ReportOptions(totals=totals))
    assert open_taxonomy(folder).pending
    return folder


@pytest.fixture
def running(folder, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", SAMPLE)
    with misstep.review(folder, browser=False, wait=False) as running:
        yield running
    whole(folder)


@pytest.fixture
def url(running):
    return running.url


@pytest.fixture
def page(browser, url):
    trouble = []
    with browser.new_page(viewport={"width": 1400, "height": 900}) as page:
        for event in ("pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (url.partition("?")[0], "blob:", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked))
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        page.evaluate("window.wasNeverReloaded = true")
        yield page
        assert page.evaluate("wasNeverReloaded")
    assert trouble == []


def saved(page, folder, version):
    """The taxonomy, once the page shows that version with the store's counts and labels."""
    expect(page.locator("#version")).to_have_text(f"Version {version}")
    page.wait_for_selector(SETTLED)
    result = misstep.load(folder)
    assert result.taxonomy.version == version
    counts = {c.id: f"{c.count:,}" for c in result.taxonomy.categories if c.count}
    pairs = "all => all.map(e => [e.closest('[data-subject]')?.dataset.subject, e.textContent])"
    assert counts.items() <= dict(page.eval_on_selector_all("#tally .n", pairs)).items()
    pairs = "all => all.map(e => [e.dataset.category, e.textContent])"
    assert dict(page.eval_on_selector_all(".pair [data-category]", pairs)) == counts
    names = {c.id: c.name for c in result.taxonomy.categories}
    pairs = "all => all.map(e => [+e.id.slice(4), e.querySelector('b').textContent])"
    for number, name in page.eval_on_selector_all("#list .row", pairs):
        assert name == names.get(result.labels["category"][number - 1], "No category")
    return result.taxonomy


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def type_in(page, text):
    page.keyboard.insert_text(text)
    keys(page, "Enter")


def test_the_keyboard_alone_moves_confirms_renames_merges_and_undoes(page, folder):
    start = open_taxonomy(folder)
    first, second = page.locator("#tally .name").all_inner_texts()[:2]
    keys(page, "]", "j")
    moved = page.locator("#list .row:focus").get_attribute("id")
    following = page.locator("#list .row:focus + .row").get_attribute("id")
    keys(page, "m")
    type_in(page, second)
    top = page.locator("#rows").bounding_box()["y"]
    saved(page, folder, start.version + 1)
    expect(page.locator(f"#{moved}")).to_have_count(0)
    expect(page.locator("#list .row:focus")).to_have_count(1)
    expect(page.locator("#count")).to_contain_text(f"of the sample · {first}")
    assert page.locator("#rows").bounding_box()["y"] == pytest.approx(top, abs=2)

    page.locator(f"#{following}").focus()
    keys(page, "y", "y")  # the second does not wait for the first
    saved(page, folder, start.version + 3)
    expect(page.locator("#list .checked").first).to_be_visible()

    keys(page, "e")
    type_in(page, second)
    expect(page.locator("#form .warning")).to_contain_text("already named")
    keys(page, "Control+a")
    type_in(page, MARKUP)
    saved(page, folder, start.version + 4)
    expect(page.locator("#about h3")).to_have_text(MARKUP)

    keys(page, "g")
    expect(page.locator("#picker-title")).to_contain_text(MARKUP)
    type_in(page, second)
    assert len(saved(page, folder, start.version + 5).categories) == len(start.categories) - 1
    expect(page.locator("#about h3")).to_have_text(second)
    keys(page, "u")
    assert MARKUP in [c.name for c in saved(page, folder, start.version + 6).categories]
    expect(page.locator("img")).to_have_count(0)


def test_a_lasso_becomes_a_category_and_the_map_stays_where_it_was(page, folder):
    version, chart = open_taxonomy(folder).version, page.locator("#map-chart")
    chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    chart.locator(".point").first.wait_for()
    box = chart.bounding_box()
    lasso(page, box["x"] + 12, box["y"] + 40, box["x"] + box["width"] / 3, box["y"] + 570)
    picked = page.locator("#count", has_text="picked on the map").inner_text()
    page.click("#selection >> text=New category")
    type_in(page, "From a lasso")
    saved(page, folder, version + 1)
    expect(page.locator("#count")).to_have_text(picked)
    assert set(page.locator("#list .row > div > b").all_inner_texts()) == {"From a lasso"}
    expect(chart.locator(".annotation-text", has_text="From a lasso")).to_have_count(1)
    assert chart.bounding_box()["y"] == pytest.approx(box["y"], abs=2)


def test_cards_approve_triage_split_and_delete_and_keep_their_place(page, folder):
    start = open_taxonomy(folder)
    choice = page.locator('[data-chart="comparison-1"]')
    (shown,) = choice.select_option(index=1)
    page.locator("[data-pending] >> text=Approve").first.click()
    assert len(saved(page, folder, start.version + 1).pending) == len(start.pending) - 1
    expect(choice).to_have_value(shown)

    card = page.locator("#" + page.locator(".card:not([open])").first.get_attribute("id"))
    name = card.locator("h3").inner_text()
    card.locator("> summary").click()
    card.get_by_text("Edit…").click()
    top = card.bounding_box()["y"]
    page.get_by_label("Severity").select_option("critical")
    page.get_by_label("Remedy").fill(MARKUP)
    keys(page, "Enter")
    saved(page, folder, start.version + 2)
    expect(page.locator("#priorities tbody :is(th, td:last-child)")).to_have_text([name, MARKUP])
    expect(card.get_by_text("Edit…")).to_be_focused()
    assert card.bounding_box()["y"] == pytest.approx(top, abs=2)

    page.click(
        f'#tally [data-subject="{max(start.categories, key=lambda c: len(c.sub_flags)).id}"]'
    )
    page.click("#about >> text=Split…")
    page.locator("#form [type=checkbox]").first.check()
    page.get_by_label("Name of the new").fill("One pattern")
    keys(page, "Enter")
    assert "One pattern" in [c.name for c in saved(page, folder, start.version + 3).categories]
    card.get_by_text("Delete…").click()
    keys(page, "Enter")
    assert name not in [c.name for c in saved(page, folder, start.version + 4).categories]


def test_an_outdated_page_says_so_and_keeps_what_was_typed(page, folder, running):
    keys(page, "]", "e")
    page.keyboard.insert_text("Mine")
    theirs = misstep.edit(folder).rename(open_taxonomy(folder).categories[-1].id, "Theirs").change
    keys(page, "Enter")
    expect(page.locator("#form .warning")).to_have_text(re.compile("'Theirs'.*was not made"))
    keys(page, "Enter")
    assert {"Mine", "Theirs"} < {c.name for c in saved(page, folder, theirs.version + 1).categories}
    keys(page, "u", "u")
    expect(page.locator("#form-title")).to_have_text(f"Undo version {theirs.version}?")
    keys(page, "Escape")

    misstep.ingest(kinds().head(3).select("explanation", dataset=pl.lit("new")), folder)
    page.click("#stale >> text=Update the page")
    expect(page.locator("#stale")).to_be_hidden()
    saved(page, folder, open_taxonomy(folder).version)
    running.close()
    expect(page.locator("#stale")).to_contain_text("does not answer")


def test_the_static_pages_csv_can_be_filled_in_and_given_to_correct(browser, folder):
    with browser.new_page() as page:
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        with page.expect_download() as download:
            page.click("#download")
        sheet = shutil.copy(download.value.path(), folder.parent / "rows.csv")
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    target = open_taxonomy(folder).categories[0]
    wrong = next(row for row in rows if row["category"] not in ("", target.id))
    wrong["right_category"] = target.name
    pl.DataFrame(rows).write_csv(sheet)
    misstep.edit(folder).correct(sheet)
    assert misstep.load(folder).labels["category"][int(wrong["row"]) - 1] == target.id


def test_firefox_draws_both_pages_and_edits(url, folder, tmp_path):
    start = open_taxonomy(folder)
    first, second = start.categories[:2]
    with firefox(tmp_path / "profile") as tab:
        for address in ((folder / "report.html").as_uri(), url):
            tab.open(address)
            for id_ in tab.value("[...document.querySelectorAll('.chart')].map(c => c.id)"):
                tab.wait_for(f"$('#{id_}').scrollIntoView() ?? $('#{id_} .trace')")
        tab.drag("#map-chart", (0.03, 0.1), (0.33, 0.1), (0.33, 0.95), (0.03, 0.95))
        tab.wait_for("$('#count').textContent.includes('picked on the map')")
        tab.press("n", *"Lassoed", "Enter")
        tab.wait_for("$('#map-chart').textContent.includes('Lassoed')")
        tab.press("u")
        tab.wait_for(f"$('#version').textContent === 'Version {start.version + 2}'")
        tab.click(f'#tally [data-subject="{first.id}"]')
        row = tab.value("+document.activeElement.id.slice(4)")
        tab.press("m", *second.name, "Enter")
        tab.wait_for(
            f"!$('#row-{row}') && $({SETTLED!r}) && document.activeElement.matches('.row')"
        )
        assert tab.errors == []
    assert misstep.load(folder).labels["category"][row - 1] == second.id
