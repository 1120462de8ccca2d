"""Checks on the settings that a taxonomy is found with."""

from misstep.embeddings.encoder import BASE_MODELS
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Settings, Taxonomy, Waiting
from misstep.taxonomy.restating import LEAST_RESTATED

MOST_CATEGORIES = 100


def check_settings(settings: Settings) -> None:
    if not 0 <= settings.seed < 2**31:
        raise MisstepError(f"--seed must be from 0 to {2**31 - 1}.")
    if settings.categories is not None and not 1 <= settings.categories <= MOST_CATEGORIES:
        raise MisstepError(f"--categories must be from 1 to {MOST_CATEGORIES}.")
    if settings.codebook and (settings.categories or settings.restate):
        raise MisstepError("With a codebook, neither --categories nor --restate can be used.")
    if settings.restate and settings.restate < LEAST_RESTATED:
        raise MisstepError(f"--restate must be at least {LEAST_RESTATED}, or 0 for none.")


def check_restating(restate: int | None, has_llm: bool) -> None:
    if restate and not has_llm:
        raise MisstepError("--restate needs an LLM. Name one with --llm.")


def overruled(
    settings: Settings,
    seed: int | None,
    categories: int | None,
    encoder: str | None,
    restate: int | None = None,
) -> Settings:
    """Return `settings` with each given option replacing its value. Bad values raise."""
    given = {"seed": seed, "categories": categories, "encoder": encoder, "restate": restate}
    kept = {name: value for name, value in given.items() if value is not None}
    check_settings(settings := Settings.model_validate(dict(settings) | kept))
    return settings


def settings_conflict(
    state: Taxonomy | Waiting | None, seed: int | None, categories: int | None, encoder: str | None
) -> str | None:
    """The error message if these options differ from those the taxonomy was found with."""
    if not isinstance(state, Taxonomy):
        return None
    made = state.made
    own_encoder = (name for name, (model, _) in BASE_MODELS.items() if model == made.encoder)
    options = {
        "seed": (seed, made.settings.seed),
        "categories": (categories, made.settings.categories),
        "encoder": (encoder, made.settings.encoder or next(own_encoder, None)),
    }
    asked = " ".join(
        f"--{name} {given}" for name, (given, used) in options.items() if given not in (None, used)
    )
    if not asked:
        return None
    return (
        f"The taxonomy was not found with {asked}, and a batch cannot change that. "
        f"Run `misstep refit DIR {asked}` first, or leave it out."
    )
