"""Helpers for tests of the HTML pages."""

import base64
import re
import shutil
import zlib

import pytest

MARKUP = '</script><img src=x onerror=alert(1)><a href="x.html">%{x}</a> &amp; <b>{{ 1 }}'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not on the PATH. tests/run installs it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def lasso(page, left, top, right, bottom):
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((right, top), (right, bottom), (left, bottom)):
        page.mouse.move(*corner, steps=4)
    page.mouse.up()


def all_that_is_in(page):
    """The page's own text and its unpacked data, without Plotly's code."""
    packed = re.findall(r'type="text/plain">([^<]*)<', page)
    assert len(packed) == 2
    parts = (zlib.decompress(base64.b64decode(part)).decode() for part in packed)
    return "\n".join([page.partition("<script")[0], *parts])
