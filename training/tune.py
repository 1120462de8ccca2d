"""Teach a base encoder to recognise the kind of mistake, and to ignore the subject."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from rich.progress import track
from torch.nn.functional import cross_entropy, normalize

from misstep.embeddings.adapter import Adapter
from misstep.embeddings.encoder import BASE_MODELS, WINDOW
from misstep.embeddings.torch_backend import load_model
from misstep.schema.arrays import unit
from training.examples import Example, one_epoch

EPOCHS = 3
BATCH_ROWS = 32
LEARNING_RATE = 1.5e-4
SCALE = 10
SMOOTHING = 0.05
START_ROWS = 40  # of each kind


def tune(base: str, examples: dict[str, list[Example]], seed: int = 0) -> Adapter:
    """A softmax over cosines to one learned vector for each kind."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    model = load_model(*BASE_MODELS[base], {}, WINDOW)
    network = model.transformers_model
    network.embeddings.requires_grad_(False)  # unseen words keep their place among seen ones
    learned = {n: w for n, w in network.named_parameters() if n.startswith("encoder.")}
    before = {name: weight.detach().clone() for name, weight in learned.items()}

    # Each kind starts where its critiques already lie, so the encoder has least far to move.
    shuffled = rng.sample(examples["critiques"], len(examples["critiques"]))
    kinds = sorted({kind for kind, _ in shuffled})
    with torch.no_grad():
        starts = ([text for own, text in shuffled if own == kind][:START_ROWS] for kind in kinds)
        means = torch.stack([_embed(model.eval(), texts).mean(0) for texts in starts])
    anchors = torch.nn.Parameter(normalize(means - means.mean(0)))

    batches = [batch for _ in range(EPOCHS) for batch in _batches(one_epoch(examples, rng), rng)]
    groups = [{"params": list(learned.values())}, {"params": [anchors], "lr": 1e-3}]
    optimiser = torch.optim.AdamW(groups, lr=LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 30, 1 - step / len(batches))
    )
    model.train()
    for batch in track(batches, f"Tuning the {base} encoder"):
        cosines = _embed(model, [text for _, text in batch]) @ normalize(anchors).T
        targets = torch.tensor([kinds.index(kind) for kind, _ in batch])
        cross_entropy(SCALE * cosines, targets, label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()

    deltas = {name: (weight.detach() - before[name]).numpy() for name, weight in learned.items()}
    return Adapter(deltas, dict(zip(kinds, normalize(anchors).detach().numpy(), strict=True)))


def averaged(runs: list[Adapter]) -> Adapter:
    """Runs from one base lie in one basin, and their mean has fewer quirks than any of them."""
    deltas = {name: np.mean([run.deltas[name] for run in runs], 0) for name in runs[0].deltas}
    kinds = {
        kind: unit(np.mean([run.classes[kind] for run in runs], 0)) for kind in runs[0].classes
    }
    return Adapter(deltas, kinds)


def _embed(model: Any, texts: list[str]) -> Any:
    with torch.autocast("cpu", torch.bfloat16):
        return normalize(model(model.preprocess(texts))["sentence_embedding"].float())


def _batches(examples: Iterator[Example], rng: random.Random) -> list[list[Example]]:
    """Texts of about one length go together, which halves the padding."""
    rows = sorted(examples, key=lambda example: len(example[1]) * rng.uniform(0.85, 1.15))
    batches = [rows[at : at + BATCH_ROWS] for at in range(0, len(rows), BATCH_ROWS)]
    return rng.sample(batches, len(batches))
