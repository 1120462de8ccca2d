"""The time from a correction's last key until the page shows it: `python -m benchmarks.review`.

It takes a taxonomy's folder, such as one of 30,000 rows, and works on a copy.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

import misstep

CORRECTIONS = 7
READING_SECONDS = 5


def seconds_to_correct(page: Page) -> float:
    """Move the row in focus to its runner-up."""
    page.wait_for_timeout(READING_SECONDS * 1000)
    version = page.inner_text("#version")
    page.keyboard.press("m")
    start = time.perf_counter()
    page.keyboard.press("Enter")
    page.wait_for_function(
        "old => document.getElementById('version').textContent !== old", arg=version
    )
    return time.perf_counter() - start


def main(source: Path) -> None:
    with TemporaryDirectory() as place, sync_playwright() as playwright:
        folder = shutil.copytree(source, Path(place, "taxonomy"))
        with misstep.review(folder, browser=False, wait=False) as running:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(running.url)
            page.wait_for_selector("body[data-ready]")
            page.keyboard.press("]")
            seconds = [seconds_to_correct(page) for _ in range(CORRECTIONS)]
        print(
            f"{misstep.load(folder).taxonomy.rows:,} rows: the first correction showed in "
            f"{seconds[0]:.2f} s, and the later ones in {median(seconds[1:]):.2f} s (median)"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
