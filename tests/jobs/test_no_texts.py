"""Whatever was done to a taxonomy, nothing that it shares under `--no-texts` quotes a row."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from pages import all_that_is_in

import misstep
from misstep.store.folder import open_taxonomy

SHARED = ["grace", "guide", "prompt"]
HIDING = misstep.ReportOptions(texts=False)
# Model-written. No kind in the catalogue fits them, so their categories are named after them.
ODD = [
    ("The {} zorblat was {} quenched with frumious glimber.", "left right upper lower inner outer"),
    ("Its {} snarkle {} wibbles beside the vorpal mimsy.", "red blue green pink grey brown"),
    ("The {} sum is {} miscalculated: 7 times 8 brillig is not 54.", "first last main new old big"),
]
ADVERBS = ("slithily", "gyringly", "uffishly", "tulgily")
INVENTED = "zorblat|quenched|frumious|glimber|snarkle|wibble|vorpal|mimsy|brillig|jubjub"
INVENTED += "|" + "|".join(ADVERBS)


def shared_text(folder: Path, rows: pl.DataFrame) -> str:
    report, out = misstep.report(folder, HIDING), folder.parent / "shared"
    misstep.export(folder, out, formats=SHARED)
    misstep.compare(rows, rows[len(rows) // 3 :], out, taxonomy=folder)
    tables = [*(folder / "statistics").iterdir(), out / "cases.parquet"]
    texts = [
        all_that_is_in((folder / "report.html").read_text("utf-8")),
        *(figure.to_json() for figure in report.figures.values()),
        *(pl.read_parquet(path).write_json() for path in tables),
        *(path.read_text("utf-8") for path in out.iterdir() if path not in tables),
    ]
    shutil.rmtree(out)
    return "\n".join(texts).lower()


def test_no_edit_brings_the_rows_words_back(tmp_path):
    texts = [
        text.format(one, other) for text, words in ODD for one in words.split() for other in ADVERBS
    ]
    rows = pl.DataFrame({"explanation": texts, "id": [f"jubjub {n}" for n in range(len(texts))]})
    rows = rows.with_columns(passed=False)
    folder = misstep.discover(rows, tmp_path / "taxonomy", categories=3).folder
    editor, categories = misstep.edit(folder), open_taxonomy(folder).categories
    quoting = next(category for category in categories if "id" in category.from_rows)
    other = next(category for category in categories if category is not quoting)
    assert re.search(INVENTED, quoting.id)
    examples = [f"A jubjub is {adverb} left out." for adverb in ADVERBS]
    for change in (
        lambda: None,
        lambda: editor.split(quoting.id),
        lambda: editor.rename(quoting.id, "Mine"),
        lambda: editor.add("Added", examples),
        lambda: editor.merge(quoting.id, other.id),
    ):
        change()
        assert re.findall(INVENTED, shared := shared_text(folder, rows)) == []
    assert "mine" in shared


@pytest.mark.parametrize("name", [None, "Mine"])
def test_nor_does_an_older_folder_with_a_pending_category(format1, name):
    """Its patterns were named after the rows' phrases, and a split is named after its pattern."""
    taxonomy = open_taxonomy(format1)
    patterns = [pattern for category in taxonomy.every_category for pattern in category.sub_flags]
    phrases = {pattern.name.lower() for pattern in patterns if re.search("[,:]", pattern.name)}
    phrases |= {pattern.id.partition("/")[2] for pattern in patterns if "," in pattern.name}
    phrases |= {text.lower()[:40] for c in taxonomy.every_category for text in c.examples}
    assert {"wrong value: product", "invented, air", "permitted, week"} < phrases
    misstep.edit(format1).split("groundedness_violation", "Invented, air", name=name)
    rows = misstep.load(format1).labels.select("explanation", passed=False).with_row_index("id")
    shared = shared_text(format1, rows)
    assert [phrase for phrase in phrases if phrase in shared] == []
    assert "rule violation" in shared
