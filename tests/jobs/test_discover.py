"""The main job, from rows to files."""

import json

import jsonschema
import polars as pl
import pytest
from conftest import EXAMPLE, ROOT
from threadpoolctl import threadpool_info, threadpool_limits

import misstep
from misstep.evaluation.agreement import agreement

GRACE_KINDS = ROOT / "benchmarks/quality/critiques/grace_kinds.jsonl"


@pytest.fixture(scope="module")
def grace():
    return pl.read_ndjson(GRACE_KINDS)


def test_categories_are_the_kinds_and_not_the_subjects(example, example_result):
    found = example_result.labels["category"].to_list()
    assert agreement(found, example["intended_kind"].to_list()).ami > 0.7
    assert agreement(found, example["dataset"].to_list()).ami < 0.3
    assert found.count(None) < 0.1 * len(found)


def test_graces_eight_kinds_come_out_under_their_ids(grace):
    result = misstep.discover(grace["explanation", "dataset"])
    right = grace.with_columns(right=result.labels["category"].eq_missing(grace["gold_category"]))
    assert right.group_by("gold_category").agg(pl.mean("right"))["right"].min() > 0.5
    named = {c.id for c in result.taxonomy.categories if c.named_by == "catalogue"}
    assert named == set(grace["gold_category"])  # and no kind that the rows do not have


@pytest.mark.parametrize("seed", range(3))
def test_no_category_is_a_remnant_of_a_row_or_two(grace, seed):
    rows = grace.sample(fraction=1, shuffle=True, seed=seed)
    rows = rows.filter(pl.col("gold_category") != "contradiction")[70:]
    found = misstep.discover(rows["explanation", "dataset"])
    assert min(category.count for category in found.taxonomy.categories) >= 3


def test_every_category_is_described_and_counted(example, example_result):
    categories, labels = example_result.taxonomy.categories, example_result.labels
    assert 5 <= len(categories) <= 15
    for part in ("id", "name", "colour"):
        assert len({getattr(category, part) for category in categories}) == len(categories)
    for category in categories:
        own = labels.filter(category=category.id)
        assert category.count == len(own)
        assert own["pattern"].count() == sum(p.count for p in category.sub_flags)
        assert len(category.sub_flags) <= 6
        assert category.definition.endswith(".")
        assert category.annotator_question.endswith("?")
        assert set() < set(category.examples) <= set(own["explanation"])
        assert 0 <= category.stability <= 1
        assert 0 <= category.dataset_tie <= 1
    assert sum(example_result.taxonomy.unassigned.values()) == labels["category"].null_count()
    assert labels["category"].is_null().equals(labels["unassigned_reason"].is_not_null())
    assert (labels["category"] != labels["runner_up"]).all()


def test_the_files_follow_the_published_schema(example, example_result, example_folder):
    schema = json.loads((ROOT / "docs/taxonomy.schema.json").read_bytes())
    assert schema == misstep.Taxonomy.model_json_schema(), "see docs/outputs.md"
    text = (example_folder / "taxonomy.json").read_bytes()
    jsonschema.validate(json.loads(text), schema)
    assert misstep.Taxonomy.model_validate_json(text) == example_result.taxonomy
    labels = pl.read_parquet(example_folder / "labels.parquet")
    assert labels.equals(example_result.labels)
    assert labels.select(example.columns).equals(example)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_number_of_threads_changes_nothing(example, example_result, threads):
    with threadpool_limits(threads):
        before = threadpool_info()
        again = misstep.discover(example)
        assert threadpool_info() == before
    assert again.taxonomy.taxonomy_id == example_result.taxonomy.taxonomy_id
    assert again.labels["category"].equals(example_result.labels["category"])


def test_row_order_changes_nothing(example, example_result):
    shuffled = misstep.discover(example.sample(fraction=1, shuffle=True, seed=1))
    assert shuffled.taxonomy.families == example_result.taxonomy.families
    assert shuffled.taxonomy.taxonomy_id == example_result.taxonomy.taxonomy_id
    assert shuffled.labels.sort("id").equals(example_result.labels.sort("id"))


@pytest.mark.parametrize("wanted", [1, 3, 14])
def test_the_number_of_categories_can_be_set(wanted):
    categories = misstep.discover(EXAMPLE, categories=wanted).taxonomy.categories
    assert len({category.name for category in categories}) == len(categories) == wanted


def test_rows_stay_in_their_track_even_against_their_words(grace):
    tracks = pl.Series(["inference", "grounding", None] * 107).head(len(grace))
    result = misstep.discover(grace.select("explanation", family=tracks))
    labels = result.labels.drop_nulls("category")
    assert len(labels) > 0.85 * len(grace)
    assert (labels["family"] == labels["input_family"]).all()
    names = [category.name for category in result.taxonomy.categories]
    assert len(set(names)) == len(names)


def test_faithful_steps_are_counted_and_never_clustered(example):
    rows = example.with_columns(faithful=pl.int_range(pl.len()) % 3 == 0)
    result = misstep.discover(rows)
    assert result.taxonomy.unassigned["faithful"] == 100
    assert result.taxonomy.made.rows_clustered <= 200
    assert result.labels.filter("faithful")["category"].count() == 0


def test_boilerplate_carries_no_weight(example, example_result):
    opening = "After careful review of step 12 against the rubric, the judge concludes: "
    labels = misstep.discover(
        example.with_columns(explanation=opening + pl.col("explanation"))
    ).labels
    assert (labels["category"].eq_missing(example_result.labels["category"])).mean() > 0.9


def test_a_taxonomy_is_overwritten_only_when_asked(example, tmp_path):
    misstep.discover(example.head(60), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(misstep.MisstepError, match="--overwrite"):
        misstep.discover(example.tail(60), tmp_path)
    assert {path: path.read_bytes() for path in before} == before

    misstep.discover(example.tail(60), tmp_path, overwrite=True)
    assert misstep.load(tmp_path).labels["explanation"].equals(example["explanation"].tail(60))


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(misstep.MisstepError, match=r"report\.html exists"):
        misstep.discover(EXAMPLE, tmp_path)


def test_any_sentence_transformers_folder_can_be_the_encoder(example, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").save(str(tmp_path / "model"))
    rows = example.head(80)
    found = misstep.discover(rows, tmp_path / "out", encoder=str(tmp_path / "model"))
    assert found.taxonomy.made.device == "cpu (float32)"
    assert found.labels["category"].count() > 60
    assert misstep.label(rows, tmp_path / "out").labels["category"].equals(found.labels["category"])
