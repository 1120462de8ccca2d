"""The page in headless Chromium. Any console message or request fails the test that caused it."""

import csv
import re
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from report_inputs import labelled, report_of, rich_rows, taxonomy_of

from misstep.reports import ReportOptions, build_report

ROWS = rich_rows()
ERRORS = ROWS.fields.drop("family").hstack(ROWS.labels).filter(~pl.col("faithful"))
MARKUP = '</script><img src=x onerror=alert(1)><a href="x.html">%{x}</a> &amp; <b>{{ 1 }}'
MAP_POINTS = "#map-chart .scatterlayer .point"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    context, trouble = browser.new_context(offline=True), []

    def opened(report, width=1280):
        path = tmp_path / "report.html"
        path.write_text(report.html(), "utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (path.as_uri(), "blob:", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def rich():
    return report_of(ROWS, by=["length"])


def drawn(page, selector):
    chart = page.locator(selector)
    chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    chart.locator(".main-svg").first.wait_for()
    return chart


def draw_all(page):
    for place in range(page.locator(".chart:visible").count()):
        drawn(page, f".chart:visible >> nth={place}")


def point_at(page, shape):
    """Plotly lays a cover over its shapes, so the mouse goes by position."""
    box = shape.bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*centre, steps=2)
    return centre


def click_on(page, shape):
    """Plotly takes the clicked shape from its hover label, which comes a moment late."""
    centre = point_at(page, shape)
    page.locator(".hovertext").wait_for()
    page.mouse.click(*centre)


def expect_rows(page, rows):
    expect(page.locator("#count")).to_have_text(re.compile(f"^{len(rows):,} row"))


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_first_screen_has_the_top_three_with_an_example_of_each(show, rich):
    page = show(rich)
    expect(page.locator(".headlines h2")).to_have_text(["Kind 0", "Kind 1", "Kind 2"])
    for place in range(3):
        expect(page.locator(".headlines blockquote").nth(place)).to_be_in_viewport(ratio=1)


def test_every_view_draws_and_no_button_uploads(show, rich):
    page = show(rich)
    draw_all(page)
    for menu in page.locator("select[data-chart]").all():
        for place in range(1, menu.locator("option").count()):
            (name,) = menu.select_option(index=place)
            expect(page.locator(f'[data-figure="{name}"] .trace').first).to_be_attached()
    titles = page.eval_on_selector_all(".modebar-btn", "all => all.map(b => b.dataset.title)")
    assert titles == ["Lasso Select", "Zoom", "Pan", "Reset axes"]


def test_filters_search_and_download_agree(show, rich):
    page = show(rich)
    expect_rows(page, ERRORS)
    page.get_by_role("combobox", name="Category", exact=True).select_option("kind_1")
    page.get_by_role("combobox", name="model", exact=True).select_option("small")
    page.fill("#search", "REMARK 7")
    wanted = ERRORS.filter(
        pl.col("explanation").str.contains("7"), category="kind_1", model="small"
    )
    expect_rows(page, wanted)
    assert [row["explanation"] for row in downloaded(page)] == wanted["explanation"].to_list()
    page.click("#rows [data-clear]")
    page.click("#more")
    expect(page.locator("#list li")).to_have_count(50)


@pytest.mark.parametrize(
    ("figure", "shape", "filters"),
    [
        ("shares", ".bars .point >> nth=1", {"category": "kind_1"}),
        ("rate by model", ".bars .point >> nth=0", {"model": "large"}),
        ("positions", ".bars .point >> nth=1", {"category": "kind_0", "step_number": 2}),
        ("batches", ".points .point >> nth=2", {"category": "kind_0", "batch": "2"}),
    ],
)
def test_a_click_on_a_chart_selects_its_rows(show, rich, figure, shape, filters):
    page = show(rich)
    click_on(page, drawn(page, f'[data-figure="{figure}"]').locator(shape))
    expect_rows(page, ERRORS.filter(**filters))


def test_a_click_on_a_pattern_selects_its_rows(show, rich):
    page = show(rich)
    tiles = drawn(page, '[data-figure="treemap"]').locator(".slice", has_text="variant 1")
    click_on(page, tiles.first)
    expect(page.locator("#count")).to_contain_text("variant 1")
    (pattern,) = {row["pattern"] for row in downloaded(page)}
    expect_rows(page, ERRORS.filter(pattern=pattern))


def test_the_map_shows_a_hovered_row_and_lists_a_clicked_or_lassoed_one(show):
    rows = labelled(["a", "a", "a", "b", "b"], x=[0, 1, 2, 9, 10], y=[4, 5, 6, 0, 10])
    page = show(report_of(rows))
    chart = drawn(page, "#map-chart")
    expect(chart.locator(".annotation-text")).to_contain_text(["A", "B"])
    left, right = (point_at(page, page.locator(MAP_POINTS).nth(place)) for place in (0, 1))
    shown = page.locator("#tooltip", has_text="Remark")
    expect(shown).to_be_visible()
    page.mouse.click(*right)
    expect(page.locator("#picked li")).to_have_count(1)
    assert page.locator("#picked li p").inner_text() in rows.fields["explanation"][:3]
    top, bottom, start, end = left[1] - 150, left[1] + 150, chart.bounding_box()["x"] + 15, 450
    page.mouse.move(start, top)
    page.mouse.down()
    for corner in ((end, top), (end, bottom), (start, bottom)):
        page.mouse.move(*corner, steps=4)
    page.mouse.up()
    expect(page.locator("#picked li p")).to_have_text(rows.fields["explanation"][:3].to_list())


def test_a_long_critique_leads_with_its_evidence_which_is_marked_in_it(show):
    faults = ["The total is miscalculated", "It also invents a source!"]
    praise = "The response is clear and well laid out. "
    long = f"{praise * 9}\n{faults[0]}\n{praise}{faults[1]} {praise}"
    texts = [long, f"{praise}{faults[1]}", praise * 60 + faults[1], faults[1]]
    evidence = [" ".join(faults), *[faults[1]] * 3]
    labels = {"second_category": ["b", None, None, None], "x": [0, 3, 6, 9], "y": [0, 3, 6, 9]}
    report = report_of(labelled(list("abcd"), explanation=texts, evidence=evidence, **labels))
    assert report.figures["map"].data[0].hovertext == (evidence[0],)
    page = show(report)
    expect(page.locator(".headlines blockquote").first).to_have_text(f"For example {evidence[0]}")
    expect(page.locator("#category-a blockquote")).to_have_text(re.compile(f"^{evidence[0]}"))
    expect(page.locator("#category-a mark")).to_have_text(faults)
    for place, (lead, marks) in enumerate(
        [(evidence[0], faults), (texts[1], faults[1:]), (faults[1], []), (faults[1], [])]
    ):
        row = page.locator("#list li").nth(place)
        expect(row.locator("p:visible")).to_have_text(lead)
        expect(row.locator("mark")).to_have_text(marks)
    assert [row["evidence"] for row in downloaded(page)] == evidence
    drawn(page, "#map-chart")
    point_at(page, page.locator(MAP_POINTS).first)
    expect(page.locator("#tooltip p")).to_have_text(evidence[0])
    page.click('.pair [data-second_category="b"]')
    expect(page.locator("#count")).to_have_text("1 row · B, as a second fault")
    expect(page.locator("#list .second")).to_have_text("Also: B")


def test_a_filter_dims_the_other_points_of_the_map(show, rich):
    page = show(rich)
    drawn(page, "#map-chart")
    page.get_by_role("combobox", name="dataset", exact=True).select_option("law")
    bright = "[...document.querySelectorAll(points)].filter(p => p.style.opacity > 0.5).length"
    wanted = len(ERRORS.drop_nulls("category").filter(dataset="law"))
    assert page.wait_for_function(f"points => {bright} === {wanted}", arg=MAP_POINTS)


def test_markup_in_any_text_stays_text(show):
    texts = dict.fromkeys(("explanation", "step", "id", MARKUP), [MARKUP] * 80)
    pairs = dict.fromkeys(("model", "dataset"), [MARKUP, MARKUP, "plain", "plain"] * 20)
    rows = rich_rows(80, 2, **texts | pairs)
    described = dict.fromkeys(("name", "definition", "annotator_question"), MARKUP)
    taxonomy = taxonomy_of(rows, kind_0=described | {"keywords": [MARKUP]})
    for category in taxonomy.categories:
        category.sub_flags[0].name = MARKUP
    page = show(build_report(taxonomy, rows, ReportOptions(by=[MARKUP])))
    draw_all(page)
    expect(page.locator("#list li p").first).to_have_text(MARKUP)
    expect(page.locator(".headlines h2").first).to_have_text(MARKUP)
    expect(page.locator(".slice", has_text="</script><img src=x").first).to_be_attached()
    point_at(page, drawn(page, '[data-figure="shares"]').locator(".bars .point").first)
    expect(page.locator(".hovertext")).to_contain_text("</script><img src=x")
    drawn(page, "#map-chart")
    page.select_option("#colour-by", "map by model")
    expect(page.locator("#map-chart .legendtext").first).to_contain_text("</script><img src=x")
    point_at(page, page.locator(MAP_POINTS).first)
    expect(page.locator("#tooltip")).to_contain_text(MARKUP)
    expect(page.locator("img, svg a, a:not([href^='#'])")).to_have_count(0)


def test_a_spreadsheet_runs_nothing_in_the_csv(show):
    texts = {
        "=1+1": "'=1+1",
        "+SUM(A1)": "'+SUM(A1)",
        "-2": "'-2",
        " @x": "' @x",
        "a;=SUM(A1)": "a;'=SUM(A1)",
        'é, "quoted"\n- a list': 'é, "quoted"\n- a list',
    }
    rows = labelled(["a"] * 6, explanation=list(texts), **{"=name": ["=value"] * 6})
    saved = downloaded(show(report_of(rows, by=["=name"])))
    assert [row["explanation"] for row in saved] == list(texts.values())
    assert saved[0]["'=name"] == "'=value"


def test_the_keyboard_reaches_a_categorys_rows_and_its_card(show, rich):
    page = show(rich)
    count = page.locator('.pair [data-category="kind_4"]')
    for _ in range(40):
        page.keyboard.press("Tab")
        if count.evaluate("button => button === document.activeElement"):
            break
    page.keyboard.press("Enter")
    expect_rows(page, ERRORS.filter(category="kind_4"))
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(page.locator("#search")).to_be_focused()
    page.locator("#category-kind_4 > summary").press("Enter")
    expect(page.locator("#category-kind_4 blockquote").first).to_be_visible()


def test_the_keyboard_goes_back_to_where_a_selection_began(show, rich):
    page = show(rich)
    count = page.locator('.pair [data-category="kind_4"]')
    for keys in (["Escape"], ["Tab", "Enter"]):
        count.press("Enter")
        for key in keys:
            page.keyboard.press(key)
        expect_rows(page, ERRORS)
        expect(count).to_be_focused()


def test_the_late_steps_can_be_selected_without_a_mouse(show):
    page = show(report_of(labelled(["a"] * 20, step_number=range(1, 21))))
    page.get_by_role("combobox", name="Step", exact=True).select_option(label="Step 15+")
    expect(page.locator("#count")).to_have_text("6 rows · Step 15+")


@pytest.mark.parametrize("opened_at", [375, 1280])
def test_nothing_in_a_narrow_window_scrolls_sideways_or_is_cut_off(show, opened_at):
    rows = rich_rows(200, explanation=["unbroken" * 40 + str(number) for number in range(200)])
    taxonomy = taxonomy_of(rows, kind_0={"name": "Unbroken" * 10})
    page = show(build_report(taxonomy, rows, ReportOptions(by=["length"])), width=opened_at)
    draw_all(page)
    page.set_viewport_size({"width": 375, "height": 900})
    for chart in page.locator(".chart:visible").all():
        chart.scroll_into_view_if_needed()
        width = str(chart.evaluate("chart => chart.clientWidth"))
        expect(chart.locator(".main-svg").first).to_have_attribute("width", width)
    page.click('.pair [data-category="kind_0"]')
    too_wide = (
        "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.cloneNode().outerHTML)"
    )
    assert page.eval_on_selector_all("html, nav, .log, .chart, #picked, #selection", too_wide) == []
    expect(page.locator("#map-chart .legendtext")).to_have_count(6)


@pytest.mark.parametrize(("width", "bands"), [(375, 9), (1280, 2)])
def test_groups_that_find_no_room_go_below_and_keep_their_rows(show, width, bands):
    rows = labelled(["a", "b"] * 45, model=[f"m{number % 9}" for number in range(90)])
    page = show(report_of(rows), width=width)
    chart = drawn(page, '[data-figure="share by model"]')
    expect(chart.locator(".ytick")).to_have_text(["A", "B"] * bands)
    last = chart.locator(".bars .point").nth(16)
    last.scroll_into_view_if_needed()
    bar, heading = last.bounding_box(), chart.locator(".annotation", has_text="m8").bounding_box()
    assert (heading["x"], heading["y"] + heading["height"]) == pytest.approx(
        (bar["x"], bar["y"]), abs=12
    )
    click_on(page, last)
    expect(page.locator("#count")).to_have_text("5 rows · A · m8")


def test_a_name_too_long_for_its_tile_is_cut_and_not_hidden(show):
    rows = labelled(["a"] * 88 + ["b"] * 2 + ["c"] * 10)
    taxonomy = taxonomy_of(rows, c={"name": "Unwarranted assumption about the whole question"})
    page = show(build_report(taxonomy, rows, ReportOptions()))
    name = drawn(page, '[data-figure="treemap"]').locator("text", has_text="Unwarr")
    expect(name).to_have_text(re.compile("^Unwarr.*…$"))
    assert name.bounding_box()["height"] >= 12


def test_a_browser_with_no_base64_decoder_opens_the_page(show, rich):
    page = show(rich)
    page.add_init_script("delete Uint8Array.fromBase64")
    page.reload()
    expect_rows(page, ERRORS)
    assert page.evaluate("Error.stackTraceLimit") > 0


@pytest.mark.parametrize(
    ("rows", "options", "listed"),
    [
        (labelled(["a"]), {}, 1),
        (labelled([None], model=["x"]), {}, 1),
        (labelled([None], faithful=[True], unassigned_reason=["faithful"]), {}, 0),
        (labelled(["a", "b"], model=["x", "y"]), {"texts": False}, 2),
    ],
    ids=["one row", "no category", "all faithful", "no texts"],
)
def test_the_least_of_reports_still_work(show, rows, options, listed):
    page = show(report_of(rows, **options))
    draw_all(page)
    expect(page.locator("#list li")).to_have_count(listed)


def test_a_large_page_can_be_searched_to_its_last_row(show):
    page = show(report_of(labelled(["a", "b", "c"] * 10_000)))
    page.fill("#search", "29999")
    expect(page.locator("#list li")).to_have_count(1)
