"""Choose the rows of a spot check: some at random to measure, and some that teach most."""

from hashlib import sha256
from pathlib import Path

import polars as pl

from misstep.corpus.check_sheet import AT_RANDOM, TO_TEACH, sheet_bytes
from misstep.curation.stored_points import sample_points
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.batches import every_field, every_label
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.store.files import replace_file
from misstep.store.folder import open_taxonomy
from misstep.store.output_checks import check_free
from misstep.taxonomy.labelling.corrections import WORDING
from misstep.taxonomy.points import Points

SUFFIXES = (".xlsx", ".csv")


def write_sample(folder: Path, sheet: Path, per_category: int, seed: int, overwrite: bool) -> int:
    """Write a sheet of distinct explanations. Corrected ones would inflate precision: skip them."""
    if sheet.suffix.lower() not in SUFFIXES:
        raise MisstepError(f"The sheet's name must end in {' or '.join(SUFFIXES)}.")
    if per_category < 1:
        raise MisstepError("--per-category must be 1 or more.")
    check_free(sheet.parent, [sheet.name], overwrite, "name")
    taxonomy = open_taxonomy(folder)
    is_set = WORDING.is_in(load_corrections(folder, taxonomy).select(WORDING).to_series().implode())
    rows = keyed_rows(folder, taxonomy).drop_nulls("category_id")
    rows = rows.filter(WORDING.is_first_distinct(), ~is_set)
    if rows.is_empty():
        raise MisstepError("Every row that has a category has been checked already.")
    lots = [sha256(f"{seed} {text}".encode()).digest() for text in rows["explanation"]]
    rows = rows.sort(pl.Series(lots, dtype=pl.Binary))
    points = sample_points(folder, taxonomy, load_classifier(folder, taxonomy))
    categories = sorted(taxonomy.categories, key=lambda category: category.name)
    drawn = pl.concat(
        _drawn(rows.filter(category_id=category.id), points, per_category, seed).with_columns(
            category=pl.lit(category.name), version=pl.lit(str(taxonomy.version))
        )
        for category in categories
    )
    guide = [(category.name, category.definition) for category in categories]
    replace_file(sheet, sheet_bytes(drawn, guide, sheet.suffix.lower()))
    return len(drawn)


def keyed_rows(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    """Every row with its key, BATCH-rowN. A spreadsheet cannot mistake that for a number."""
    key = pl.format("{}-row{}", "batch", pl.int_range(1, pl.len() + 1).over("batch"))
    labels = every_label(folder, taxonomy.batches).select(category_id="category", row_key=key)
    return every_field(folder, taxonomy.batches).select("explanation", "step").hstack(labels)


def _drawn(shuffled: pl.DataFrame, points: Points, count: int, seed: int) -> pl.DataFrame:
    """`count` of one category's rows, those at random first. A small category is checked whole."""
    teaching = shuffled.clear()
    if len(shuffled) > count:
        rest = shuffled[count - count // 2 :]
        own = points.take(
            points.rows["explanation"].is_in(rest["explanation"].implode()).to_numpy()
        )
        teaching = rest.filter(pl.col("explanation").is_in(_representatives(own, count // 2, seed)))
    at_random = shuffled.join(teaching, "row_key", "anti", maintain_order="left")
    return pl.concat(
        part.with_columns(drawn=pl.lit(how))
        for part, how in ((at_random.head(count - len(teaching)), AT_RANDOM), (teaching, TO_TEACH))
    )


def _representatives(points: Points, count: int, seed: int) -> list[str]:
    """The row nearest each k-means centre. They teach more than the least certain rows do."""
    from sklearn.cluster import KMeans

    if not 0 < count < points.rows["evidence"].n_unique():
        return []
    distances = KMeans(count, random_state=seed % 2**32).fit_transform(points.features)
    return points.rows["explanation"].gather(distances.argmin(axis=0)).to_list()
