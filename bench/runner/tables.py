"""The tables, for the terminal and in Markdown."""

from __future__ import annotations

from statistics import median

from .samples import SKIPPED, Sample
from .verdicts import Figure, Verdict

Row = list[str]

HEADINGS = ["case", "libtpe", "spread", "best rival", "its figure", "spread", "ratio", "target", ""]
RIGHT_ALIGNED = {1, 2, 4, 5, 6, 7}
METRIC_LABELS = {
    "ns": "",
    "cpu_ns": " (CPU)",
    "p50_ns": " (start p50)",
    "p99_ns": " (start p99)",
    "bytes": " (each)",
    "kept_kib": " (kept)",
    "cpu_percent": " (CPU)",
}
PLAIN_UNITS = {"bytes": "B", "kept_kib": "KiB", "cpu_percent": "%"}


def digits(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def quantity(value: float, metric: str = "ns") -> str:
    if metric in PLAIN_UNITS:
        return f"{digits(value)} {PLAIN_UNITS[metric]}"
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if value >= size:
            return f"{digits(value / size)} {unit}"
    return f"{digits(value)} ns"


def label(verdict: Verdict) -> str:
    return verdict.case.name + METRIC_LABELS[verdict.goal.metric]


def figure_cells(figure: Figure | None, metric: str) -> Row:
    if figure is None:
        return ["", ""]
    spread = f"±{figure.spread:.0%}" if len(figure.series) > 1 else ""
    return [quantity(figure.median, metric), spread]


def target_cell(verdict: Verdict) -> str:
    goal = verdict.goal
    if goal.limit is not None:
        return f"≤ {quantity(goal.limit, goal.metric)}"
    return "" if goal.ratio is None else f"{goal.ratio:.2g}x"


def summary_row(verdict: Verdict) -> Row:
    metric = verdict.goal.metric
    best = verdict.rivals[0] if verdict.rivals else None
    outcome = [] if verdict.met is None else ["met" if verdict.met else "MISSED"]
    mishaps = [f"{name} {status}" for name, status in verdict.mishaps.items()]
    return [
        label(verdict),
        *figure_cells(verdict.ours, metric),
        best.contender if best else "",
        *figure_cells(best, metric),
        "" if verdict.ratio is None or verdict.goal.limit else f"{digits(verdict.ratio)}x",
        target_cell(verdict),
        "; ".join(outcome + mishaps),
    ]


def rivals_row(verdict: Verdict) -> Row:
    metric = verdict.goal.metric
    each = (f"{rival.contender} {quantity(rival.median, metric)}" for rival in verdict.rivals)
    return [label(verdict), ", ".join(each)]


def notes(verdicts: list[Verdict], samples: list[Sample]) -> list[str]:
    judged = [verdict.met for verdict in verdicts if verdict.met is not None]
    mailbox = list({(s.case, s.round): s.mailbox_ns for s in samples}.values())
    versions = sorted({f"{s.command.split()[0]} {s.version}" for s in samples if s.version})
    skipped = sorted({sample.contender for sample in samples if sample.status == SKIPPED})
    return [
        f"Targets met: {sum(judged)} of {len(judged)}.",
        f"Hardware: {samples[0].hardware}.",
        f"Bare round trip between two threads: {quantity(median(mailbox))} at the median of the "
        f"rounds, from {quantity(min(mailbox))} to {quantity(max(mailbox))}.",
        f"Versions: {', '.join(versions)}.",
        *([f"Skipped, as not installed: {', '.join(skipped)}."] if skipped else []),
    ]


def terminal(verdicts: list[Verdict], samples: list[Sample]) -> str:
    rows = [HEADINGS, *map(summary_row, verdicts)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join(
            cell.rjust(widths[i]) if i in RIGHT_ALIGNED else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]
    return "\n".join([*lines, "", *notes(verdicts, samples)])


def markdown_table(headings: Row, rows: list[Row], right_aligned: set[int]) -> list[str]:
    rule = ["--:" if i in right_aligned else "---" for i in range(len(headings))]
    return ["| " + " | ".join(row) + " |" for row in (headings, rule, *rows)]


def markdown(verdicts: list[Verdict], samples: list[Sample]) -> str:
    crowded = [rivals_row(verdict) for verdict in verdicts if len(verdict.rivals) > 1]
    lines = [
        *(f"- {note}" for note in notes(verdicts, samples)),
        "",
        *markdown_table(HEADINGS, [summary_row(verdict) for verdict in verdicts], RIGHT_ALIGNED),
        "",
        *markdown_table(["case", "every rival's median, best first"], crowded, set()),
    ]
    return "\n".join(lines) + "\n"
