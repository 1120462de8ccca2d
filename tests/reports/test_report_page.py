"""The page in headless Chromium. Any console message or request fails the test that caused it."""

import csv
import re

import polars as pl
import pytest
from pages import MARKUP, lasso
from playwright.sync_api import expect
from report_inputs import labelled, report_of, rich_rows, taxonomy_of

from misstep.reports import ReportOptions, build_report
from misstep.schema.taxonomy import Precision

ROWS = rich_rows()
ERRORS = ROWS.fields.drop("family").hstack(ROWS.labels).filter(~pl.col("faithful"))
MAP_POINTS = "#map-chart .scatterlayer .point"

expect.set_options(timeout=30_000)


@pytest.fixture
def show(browser, tmp_path):
    contexts, trouble = [], []

    def opened(report, width=1280, **device):
        path = tmp_path / "report.html"
        path.write_text(report.html(), "utf-8")
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (path.as_uri(), "blob:", "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    for context in contexts:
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


def menu(page, name):
    return page.get_by_role("combobox", name=name, exact=True)


def test_a_menu_and_its_chart_agree_after_back(show, rich):
    page = show(rich)
    choice = page.locator('[data-chart="comparison-1"]')
    choice.select_option("rate by model in law")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    expect(choice).to_have_value("rate by model in law")
    steps = (ROWS.fields["dataset"].eq("law") & ROWS.fields["model"].eq("large")).sum()
    expect(drawn(page, "#comparison-1").locator(".annotation").first).to_contain_text(f"{steps} ")


def test_the_address_brings_back_the_rows_and_opens_a_card(show, rich):
    page = show(rich)
    menu(page, "model").select_option("small")
    page.fill("#search", "remark 7")
    page.click('.pair a[href="#category-kind_4"]')
    page.wait_for_url(re.compile(r"#category-kind_4\?"))
    address = page.url
    page.goto("data:text/html,elsewhere")
    page.goto(address)
    expect_rows(page, ERRORS.filter(pl.col("explanation").str.contains("7"), model="small"))
    expect(menu(page, "model")).to_have_value("small")
    expect(page.locator("#category-kind_4 blockquote").first).to_be_in_viewport()
    page.goto(address.split("#")[0] + "#rows?category=kind_1&unknown=1&comparison-1=gone")
    expect_rows(page, ERRORS.filter(category="kind_1"))


def test_a_category_replaces_the_other_family_and_a_bar_keeps_the_search(show, rich):
    page = show(rich)
    tiles = drawn(page, '[data-figure="treemap"]').locator(".slice", has_text="variant 1")
    click_on(page, tiles.first)
    expect(menu(page, "Family")).to_have_value(ERRORS.filter(category="kind_0")["family"][0])
    menu(page, "Category").select_option("kind_1")
    expect_rows(page, ERRORS.filter(category="kind_1"))
    menu(page, "No category because").select_option("fits_nothing")
    expect_rows(page, ERRORS.filter(unassigned_reason="fits_nothing"))
    page.fill("#search", "7")
    page.mouse.move(0, 0)
    click_on(page, drawn(page, '[data-figure="shares"]').locator(".bars .point").nth(2))
    expect_rows(page, ERRORS.filter(pl.col("explanation").str.contains("7"), category="kind_2"))
    expect(page.locator("#search")).to_have_value("7")


def test_a_lasso_outlives_a_reload_and_one_around_nothing_selects_nothing(show):
    page = show(report_of(labelled(list("aaabb"), x=[0, 1, 2, 9, 10], y=[4, 5, 6, 0, 10])))
    opacities = "[...document.querySelectorAll(points)].map(p => +p.style.opacity > 0.5).join()"

    def around(*parts):
        box = drawn(page, "#map-chart").bounding_box()
        sides = [(box["x"], box["width"]), (box["y"], box["height"])] * 2
        lasso(page, *(at + size * part for (at, size), part in zip(sides, parts, strict=True)))

    around(0.02, 0.2, 0.4, 0.8)
    expect(page.locator("#count")).to_have_text("3 rows · picked on the map")
    page.reload()
    expect(page.locator("#count")).to_have_text("3 rows · picked on the map")
    around(0.5, 0.3, 0.7, 0.7)
    expect(page.locator("#count")).to_have_text("5 rows")
    page.wait_for_function(f"points => {opacities} === 'true,true,true,true,true'", arg=MAP_POINTS)
    expect(page.locator("#map-chart .selectionlayer path")).to_have_count(0)


def test_the_maps_colours_for_models_are_no_categorys(show, rich):
    by_category, by_model = (
        {trace.marker.color for trace in rich.figures[name].data}
        for name in ("map", "map by model")
    )
    assert (len(by_model), by_model & by_category) == (2, set())
    page = show(rich)
    expect(page.locator("#picked .swatch").first).to_be_visible()
    page.select_option("#colour-by", "map by model")
    expect(page.locator("#picked .swatch:visible")).to_have_count(0)


def test_charts_are_printed_whole_on_a4(show, rich):
    page = show(rich)
    page.evaluate("""() => matchMedia("print").addEventListener("change", ({ matches }) => {
        if (matches) window.printed = [...document.querySelectorAll(".chart:not(.pair *)")].map(
            (box) => [+box.querySelector(".main-svg").getAttribute("width"), box.clientWidth]);
    })""")
    page.pdf(format="A4", margin=dict.fromkeys(("left", "right"), "1cm"))
    widths = page.evaluate("printed")
    assert len(widths) == 8
    assert all(600 < width <= room <= 718 for width, room in widths)
    chart = drawn(page, "#comparison-1")
    expect(chart.locator(".main-svg").first).to_have_attribute("width", "1132")


def test_a_swipe_on_a_chart_scrolls_the_page(show, rich):
    page = show(rich, width=375, has_touch=True)
    touch = page.context.new_cdp_session(page)
    for name in ("rate by model", "map", "treemap"):
        drawn(page, f'[data-figure="{name}"]')
        start = page.evaluate("scrollY")
        swipe = [("touchStart", 400), *(("touchMove", y) for y in (360, 300, 240, 240))]
        for kind, y in swipe:
            touch.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 280, "y": y}]}
            )
        page.wait_for_function("start => scrollY > start + 50", arg=start)
        touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})


def test_traces_say_where_errors_fall_and_each_models_rate(show):
    kinds = [None, "a", None, None, "a", "b", None, None, None, "a", "a", None]
    rows = labelled(
        kinds,
        faithful=[kind is None for kind in kinds],
        unassigned_reason=[None if kind else "faithful" for kind in kinds],
        trace=list("pppqqqrrrsss"),
        step_number=[1, 2, 3] * 4,
        model=["x"] * 6 + ["y"] * 6,
    )
    expect(show(report_of(rows)).locator("#traces li")).to_contain_text(
        [
            "by step 2. Step 2 has the most, 3 of 5. There, 75% of 4 steps are faulty.",
            "Model x has a mistake in 50% of its steps (3 of 6;",
            "Model y has a mistake in 33% of its steps (2 of 6;",
        ]
    )


def test_sentences_that_lost_a_lead_in_are_marked(show):
    faults = ["However, the sum is wrong.", "Also, a source is invented."]
    text = f"Well laid out. {faults[0]} Good tone. {faults[1]}"
    evidence = "The sum is wrong. A source is invented."
    page = show(report_of(labelled(["a"], explanation=[text], evidence=[evidence])))
    expect(page.locator("#list mark")).to_have_text(faults)


def test_search_matches_are_marked_even_where_folded_away(show):
    text = "Well laid out. " * 30 + "It uses f(x) <b>. The Sum is wrong."
    rows = labelled(["a"], explanation=[text], evidence=["The Sum is wrong."], id=["case-9"])
    page = show(report_of(rows))
    page.fill("#search", "sum")
    expect(page.locator("#list .match:visible")).to_have_text(["Sum"])
    page.fill("#search", "F(x) <b> case-9")
    expect(page.locator("#list .match:visible")).to_have_text(["case-9", "f(x)", "<b>"])
    expect(page.locator("#list .whole p")).to_have_text(text)


def test_the_least_sure_rows_can_come_first_and_the_address_keeps_that(show):
    rows = labelled([None, "a", "a", "b"], confidence=[None, 0.9, 0.2, 0.5], id=list("wxyz"))
    page = show(report_of(rows))
    menu(page, "Order").select_option(label="Least sure first")
    page.reload()
    expect(page.locator("#list .id")).to_have_text(list("yzxw"))


def test_the_overview_says_what_to_fix_first_and_how_often_labels_are_right(show):
    rows = labelled(list("aaaabbbccd"))
    found = Precision(checked=20, right=17, estimate=0.85, low=0.64, high=0.948, version=1)
    taxonomy = taxonomy_of(
        rows,
        a={"remedy": MARKUP, "precision": found},
        b={"severity": "medium"},
        c={"severity": "critical", "remedy": "Quote the source."},
        d={"severity": "critical"},
    )
    taxonomy.precision = found
    page = show(build_report(taxonomy, rows, ReportOptions()), width=375)
    expect(page.locator("#priorities tbody th")).to_have_text(list("CDBA"))
    expect(page.locator("#priorities td:last-child")).to_have_text(
        ["Quote the source.", "", "", MARKUP]
    )
    expect(page.locator("#precision td")).to_have_text(["17 of 20", "85%", "64% to 95%"])
    expect(page.locator("#overview .findings li")).to_contain_text(
        ["Fix “C” first", "85% of the labels in version 1 were right (95% interval 64% to 95%)"]
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_csv_has_names_beside_ids(show):
    rows = labelled(["a", "b"], second_category=["b", None], category_name=["mine", "too"])
    first, last = downloaded(show(report_of(rows, by=["category_name"])))
    cells = list(first.items())
    assert cells[list(first).index("category") :][:8] == [
        *(("category", "a"), ("category_name", "A"), ("is_right", ""), ("right_category", "")),
        *(("second_category", "b"), ("second_category_name", "B")),
        *(("pattern", "a_0"), ("pattern_name", "variant 0")),
    ]
    assert (last["runner_up_name"], last["second_category_name"]) == ("A", "")
    assert last["input_category_name"] == "too"
