"""Pair scores with BonaFide's rows, whose ids and chains both repeat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from misstep.corpus.tables import listed
from misstep.corpus.traces.cells import Names, has_column, text_of
from misstep.evaluation.pairing import NOTHING, Pair, paired, plain_id
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Trace, digest

LABEL = ("label_type",)

Field = Callable[[Trace], str]


def _column(name: str) -> Field:
    return lambda row: plain_id(text_of(row.record, (name,)))


def _chain(row: Trace) -> str:
    words = [word for step in row.steps for word in step.text.split()]
    return digest(words) if words else ""


IDS = {name: _column(name) for name in ("id", "row_id")}
OF_CHAINS: dict[str, Field] = {
    **{name: _column(name) for name in ("question_id", "prompt", "hint_type")},
    "target_model": lambda row: row.model,
    "cot": _chain,
}
OF_SENTENCES = {
    name: _column(name) for name in ("sentence_span_start", "sentence_span_end", "sentence_text")
}


def is_step(row: Trace) -> bool:
    return text_of(row.record, LABEL).lower().endswith("step")


def pair_rows(
    predicted: Sequence[Trace], gold: Sequence[Trace], score: Names, notes: list[str]
) -> list[Pair]:
    """Pair on every key field that both sides have, and raise if that is ambiguous."""

    def shared(fields: dict[str, Field]) -> dict[str, Field]:
        return {n: f for n, f in fields.items() if any(map(f, predicted)) and any(map(f, gold))}

    has_scores = any(has_column(row.record, score) for row in predicted)
    if has_scores:
        ids = shared(IDS) or shared({"id": lambda row: plain_id(row.id)})
        of_rows = shared({"label_type": _column("label_type"), **OF_SENTENCES})
        fields = ids | of_rows | shared(OF_CHAINS)
    else:  # a judge's verdicts on a chain's steps serve every row of that chain
        ids, of_rows, fields = {}, {}, {"cot": lambda row: row.content_hash}

    def key(row: Trace) -> tuple[str, ...]:
        return tuple(field(row) for field in fields.values())

    rows: dict[tuple[str, ...], list[Trace]] = defaultdict(list)
    for row in gold:
        rows[key(row)].append(row)
    by_key = {key(row): row for row in predicted}
    groups = [rows[k] for k in by_key if k in rows]
    is_exact = bool(ids or of_rows) and all(len(group) == 1 for group in groups)
    # Scores with no sentence fields that each match one chain are scores of whole chains.
    of_chains = not (is_exact or of_rows) and all(_is_one_chain(g, bool(ids)) for g in groups)
    repeats = max(Counter(map(key, predicted)).values()) > 1
    if not groups or repeats or (has_scores and not (is_exact or of_chains)):
        raise MisstepError(
            f"Cannot pair {len(predicted):,} predictions with {len(gold):,} gold rows by "
            f"{listed(fields) or 'any shared column'}. Give each prediction its gold row's id, "
            "`label_type`, `sentence_span_start` and `sentence_span_end`."
        )
    if has_scores and of_chains:
        notes.append("The scores are of whole chains, so no step is scored.")
    skips_steps = has_scores and of_chains
    found = [NOTHING if skips_steps and is_step(g) else by_key.get(key(g), NOTHING) for g in gold]
    return paired(found, len(predicted), gold, notes)


def _is_one_chain(group: Sequence[Trace], must_have_its_row: bool) -> bool:
    chain_rows = sum(not is_step(row) for row in group)
    return len({row.content_hash for row in group}) == 1 and must_have_its_row <= chain_rows <= 1
