"""Which explanations an English encoder cannot read."""

import eldc
import polars as pl

# A name says nothing of the language of the sentence around it.
NAME = r"\s[\p{Lu}&&\p{Latin}]\p{Ll}[\p{Latin}'’-]*"
# Greek letters are left out, as formulas are full of them.
OTHER_SCRIPT = r"[\p{L}--[\p{Latin}\p{Greek}\p{Common}]]"
# A text is foreign only if English scores less than this share of the likeliest language's score.
ENGLISH_SHARE = 2 / 3


def not_english(texts: pl.Series) -> pl.Series:
    """True only where it is sure. A text that is too short to tell counts as English."""
    eldc.init()
    detector = eldc.instance()
    detector.set_scores(eldc.MAX_SCORES)

    def foreign(text: str) -> bool:
        found = detector.detect_details(text)
        return bool(
            found.reliable
            and found.scores.get("en", 0) < ENGLISH_SHARE * found.scores[found.language]
        )

    texts = texts.cast(pl.String).fill_null("")
    detected = pl.Series(map(foreign, texts.str.replace_all(NAME, " ")), dtype=pl.Boolean)
    # The detector knows 60 languages, but not every script.
    others = texts.str.count_matches(OTHER_SCRIPT)
    latin = texts.set(others == 0, "").str.count_matches(r"\p{Latin}")  # slow, and seldom needed
    return detected | (others > 2 * latin)
