"""A comparison in words: for the terminal, a pull request and the top of the page."""

from misstep.reports.compare.model import Changes, Run, Shift
from misstep.reports.words import counted, escape_markdown, percent, quoted

MOST_ROWS = 12  # of the Markdown table, beside those that changed
UNPAIRED = "The runs are compared unpaired, as runs of different cases."


def headline(changes: Changes) -> str:
    parts = []
    for way in ("worse", "better"):
        if names := [quoted(shift.name) for shift in changes.categories if shift.change == way]:
            parts.append(f"{names[0] if len(names) == 1 else f'{len(names)} categories'} got {way}")
    if change := changes.uncategorised.change:
        parts.append(f"failures with no category got {change}")
    if change := changes.overall.change:
        parts.append(f"the run as a whole got {change}")
    sentence = "; ".join(parts) or "no change is larger than chance could explain"
    return f"{sentence[0].upper()}{sentence[1:]}."


def overview(changes: Changes) -> list[str]:
    """How many cases failed, and how the runs were compared."""
    overall, before, after = changes.overall, changes.before, changes.after
    failing = f"Failing cases went from {_failing(overall.before, before)} to "
    failing += f"{_failing(overall.after, after)}"
    if changes.method == "rates":
        return [
            f"{failing}.",
            f"{UNPAIRED} A change may come from the cases, and not from the model.",
        ]
    if changes.method == "shares":
        return [
            f"{failing}.",
            f"{UNPAIRED} Without both runs' passes, each category is tested as a share of the "
            "failures, and a change in all of them together cannot show. If the same cases were "
            "run, name their ids with --id-column, and give --paired.",
        ]
    how = "Cases are paired by id."
    if not (before.lists_passes and after.lists_passes):
        how += (
            " Where a file holds only failures, a case that it lacks is taken to have passed. "
            "If the runs had different cases, give --unpaired."
        )
    if _has_attempts(changes):
        how += " A case with several attempts is tested on whether fewer or more of them failed."
    return [f"{failing}: {outcomes(overall)}.", *_still_wrong(changes), how]


def _still_wrong(changes: Changes) -> list[str]:
    """A category may have got better only because its cases moved to another."""
    return [
        f"Of the {counted(shift.fixed or 0, 'case')} fixed in {quoted(shift.name)}, "
        f"{shift.fail_another_way:,} failed in another way."
        for shift in changes.categories
        if shift.change == "better" and shift.fail_another_way
    ]


def outcomes(shift: Shift) -> str:
    return (
        f"{shift.fixed:,} fixed, {shift.still_failing:,} still failing, "
        f"{shift.newly_failing:,} newly failing"
    )


def table(changes: Changes) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row for each of `shifts`. Only the first and last columns are words."""
    columns = {"before": "Before", "after": "After"}
    if changes.paired:
        columns |= {"fixed": "Fixed", "still_failing": "Still failing"}
        columns |= {"newly_failing": "Newly failing"}
    if _has_attempts(changes):
        columns |= {"improved": "Fail less often", "worsened": "Fail more often"}
    wholes = denominators(changes)

    def cell(shift: Shift, column: str) -> str:
        count = getattr(shift, column)
        return f"{count:,}" if changes.paired else f"{count:,} ({percent(count / wholes[column])})"

    rows = [
        [s.name, *(cell(s, column) for column in columns), p_value(s.p_adjusted), s.change or ""]
        for s in changes.shifts
    ]
    return ["Category", *columns.values(), "Adjusted p", "Change"], rows


def denominators(changes: Changes) -> dict[str, int]:
    """What each run's counts are out of. Paired runs have the same cases, so need none."""
    if changes.paired:
        return {"before": 1, "after": 1}
    if changes.method == "rates":
        return {"before": changes.before.cases, "after": changes.after.cases}
    return {"before": changes.overall.before or 1, "after": changes.overall.after or 1}


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def markdown(changes: Changes) -> str:
    """It quotes no explanation, so it stays short."""
    headings, rows = table(changes)
    shown = [row for n, row in enumerate(rows, 1) if n <= MOST_ROWS or row[-1] or n == len(rows)]
    lines = [headings, ["---", *["--:"] * (len(headings) - 2), "---"]]
    for row in shown:
        cells = [escape_markdown(cell) for cell in row]
        lines.append([f"**{cell}**" for cell in cells] if row[-1] else cells)
    blocks = [
        f"### {escape_markdown(headline(changes))}",
        f"From {escape_markdown(changes.before.name)} to {escape_markdown(changes.after.name)}. "
        + escape_markdown(" ".join(overview(changes))),
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
    ]
    if hidden := len(rows) - len(shown):
        blocks.append(f"Not shown, and with no clear change: {counted(hidden, 'more row')}.")
    if changes.caveats:
        blocks.append("\n".join(f"- {escape_markdown(caveat)}" for caveat in changes.caveats))
    return "\n\n".join(blocks) + "\n"


def _has_attempts(changes: Changes) -> bool:
    return any((s.improved, s.worsened) != (s.fixed, s.newly_failing) for s in changes.shifts)


def _failing(count: int, run: Run) -> str:
    if not run.lists_passes:
        return f"{count:,}"
    return f"{count:,} of {run.cases:,} ({percent(count / max(run.cases, 1))})"
