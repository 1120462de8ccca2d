"""`misstep refit`."""

import misstep
from misstep.cli import options
from misstep.cli.summary import show_change


def refit(
    folder: options.Folder,
    seed: options.Seed = None,
    categories: options.Categories = None,
    llm: options.RememberedLlm = None,
    restate: options.Restate = None,
    encoder: options.Encoder = None,
) -> None:
    """Cluster every batch so far again, keeping ids, names and people's edits."""
    show_change(
        misstep.refit(
            folder, seed=seed, categories=categories, llm=llm, restate=restate, encoder=encoder
        )
    )
