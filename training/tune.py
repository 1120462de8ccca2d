"""Teach a base encoder to recognise the kind of mistake, and to ignore the subject."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from rich.progress import track
from torch.nn.functional import normalize

from misstep.embeddings.adapter import Adapter, Weights
from misstep.embeddings.encoder import BASE_MODELS, WINDOW
from misstep.embeddings.torch_backend import load_model
from misstep.schema.arrays import unit
from misstep.taxonomy.naming.catalogue import catalogue
from training.examples import Example, one_epoch
from training.loss import CLASSES, KINDS, loss

EPOCHS = 2
BATCH_ROWS = 64
LEARNING_RATE = 3e-4
START_ROWS = 16  # of each kind


def tune(base: str, seed: int = 0) -> Adapter:
    """The encoder's layers are learned together with one vector for each kind and each class."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    model = load_model(*BASE_MODELS[base], {}, WINDOW)
    network = model.transformers_model
    network.embeddings.requires_grad_(False)  # unseen words keep their place among seen ones
    learned = {n: w for n, w in network.named_parameters() if n.startswith("encoder.")}
    before = {name: weight.detach().clone() for name, weight in learned.items()}
    starts = _starts(model.eval(), rng)
    kinds = torch.nn.Parameter(starts)
    classes = torch.nn.Parameter(starts[[KINDS.index(id_) for id_ in CLASSES]])

    batches = [batch for _ in range(EPOCHS) for batch in _batches(one_epoch(rng), rng)]
    groups = [{"params": list(learned.values())}, {"params": [kinds, classes], "lr": 1e-3}]
    optimiser = torch.optim.AdamW(groups, lr=LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 30, 1 - step / len(batches))
    )
    model.train()
    for batch in track(batches, f"Tuning the {base} encoder"):
        embeddings = _embed(model, [example.text for example in batch])
        loss(batch, embeddings @ normalize(kinds).T, embeddings @ normalize(classes).T).backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()

    deltas = {name: (weight.detach() - before[name]).numpy() for name, weight in learned.items()}
    of_classes, of_kinds = (
        dict(zip(ids, normalize(vectors).detach().numpy(), strict=True))
        for ids, vectors in ((CLASSES, classes), (KINDS, kinds))
    )
    return Adapter(deltas, of_classes, {id_: of_kinds[id_] for id_ in catalogue()})


def averaged(runs: list[Adapter]) -> Adapter:
    """Runs from one base lie in one basin, and their mean has fewer quirks than any of them."""

    def mean(weights: list[Weights]) -> Weights:
        return {name: np.mean([own[name] for own in weights], 0) for name in weights[0]}

    classes, kinds = (
        {id_: unit(vector) for id_, vector in mean(vectors).items()}
        for vectors in ([run.classes for run in runs], [run.kinds for run in runs])
    )
    return Adapter(mean([run.deltas for run in runs]), classes, kinds)


def _starts(model: Any, rng: random.Random) -> Any:
    """Each kind starts where its texts already lie, so the encoder has least far to move."""
    texts = defaultdict(list)
    for example in one_epoch(rng):
        texts[example.kinds[0]].append(example.text)
    shown = (rng.sample(texts[id_], min(START_ROWS, len(texts[id_]))) for id_ in KINDS)
    with torch.no_grad():
        means = torch.stack([_embed(model, own).mean(0) for own in shown])
    return normalize(means - means.mean(0))


def _embed(model: Any, texts: list[str]) -> Any:
    with torch.autocast("cpu", torch.bfloat16):
        return normalize(model(model.preprocess(texts))["sentence_embedding"].float())


def _batches(examples: Iterator[Example], rng: random.Random) -> list[list[Example]]:
    """Texts of about one length go together, which halves the padding."""
    rows = sorted(examples, key=lambda example: len(example.text) * rng.uniform(0.85, 1.15))
    batches = [rows[at : at + BATCH_ROWS] for at in range(0, len(rows), BATCH_ROWS)]
    return rng.sample(batches, len(batches))
