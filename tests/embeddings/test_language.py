"""A row is left out as another language only when that is sure."""

import polars as pl
import pytest
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from misstep.embeddings.language import not_english


@pytest.mark.parametrize(
    "text",
    [
        "Made-up source: Lee et al. (2020).",
        "Says El Paso; the text says Los Alamos.",
        "Wrong: São Paulo, not Rio de Janeiro.",
        "de la Cruz, not de los Santos",
        "Says 北京, but the text says 上海.",
        "Wrong name: Иванов",
        "Translates 'ich bin müde' wrongly",
        "Δx = λ/2, not λ",
        "np.argmax(x, axis=0) vs axis=1",
        "Non sequitur.",
        "Hallucination",
        "42",
        "",
        None,
    ],
)
def test_a_short_note_with_names_formulas_or_code_is_english(text):
    assert not_english(pl.Series([text])).to_list() == [False]


@pytest.mark.parametrize(
    "text",
    ["计算错误", "Error de cálculo", "Ошибка в расчёте", "Λάθος υπολογισμός", "ការគណនាខុស"],
)
def test_a_short_note_in_another_language_is_not(text):
    assert not_english(pl.Series([text])).to_list() == [True]


def test_six_languages_are_told_from_english():
    rows = pl.read_ndjson(ROOT / "benchmarks/quality/critiques/languages.jsonl")
    assert not_english(rows["explanation"]).to_list() == (rows["dataset"] != "en").to_list()


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text(), max_size=5))
def test_any_text_gets_an_answer_that_depends_on_it_alone(texts):
    found = not_english(pl.Series(texts, dtype=pl.String))
    assert found.dtype == pl.Boolean
    assert found.to_list() == [not_english(pl.Series([text]))[0] for text in texts]
