"""The headline cases as an SVG chart: one bar each, for libtpe's speed over the fastest peer's."""

from __future__ import annotations

import math
from html import escape

from .tables import digits, quantity
from .verdicts import Verdict

WIDTH = 900
MARGIN = 20
BARS_LEFT = 270
BARS_WIDTH = 300
OURS_RIGHT = 690
PEER_RIGHT = 765
TOP = 92
ROW_HEIGHT = 28
BAR_HEIGHT = 16
INK = "#1f2328"
MUTED = "#59636e"
GRID = "#e4e8ec"
AHEAD = "#2563c9"
BEHIND = "#c9661f"


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def muted(x: float, y: float, words: str, anchor: str = "start") -> str:
    return text(x, y, words, anchor, f'fill="{MUTED}" font-size="12"')


def rule(x: float, bottom: int, colour: str) -> str:
    return f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="{colour}"/>'


def row(verdict: Verdict, ratio: float, top: int, scale: float) -> list[str]:
    assert verdict.ours
    peer = verdict.rivals[0]
    baseline = top + ROW_HEIGHT / 2 + 4.5
    length = ratio * scale
    return [
        text(MARGIN, baseline, verdict.case.headline),
        f'<rect x="{BARS_LEFT}" y="{top + (ROW_HEIGHT - BAR_HEIGHT) / 2}" width="{length:.1f}" '
        f'height="{BAR_HEIGHT}" rx="2" fill="{AHEAD if ratio >= 1 else BEHIND}"/>',
        text(
            BARS_LEFT + max(length, scale) + 6,
            baseline,
            f"{digits(ratio)}×",
            style='font-weight="600"',
        ),
        text(OURS_RIGHT, baseline, quantity(verdict.ours.median), "end"),
        text(PEER_RIGHT, baseline, quantity(peer.median), "end"),
        muted(PEER_RIGHT + 10, baseline, peer.contender),
    ]


def render(verdicts: list[Verdict], hardware: str) -> str:
    bars = [
        (verdict, verdict.ratio)
        for verdict in verdicts
        if verdict.case.headline and verdict.goal is verdict.case.goals[0] and verdict.ratio
    ]
    longest = math.ceil(max([2.0, *(ratio for _, ratio in bars)]))
    scale = BARS_WIDTH / longest
    step = math.ceil(longest / 8)
    bottom = TOP + len(bars) * ROW_HEIGHT
    height = bottom + 54
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}" role="img">',
        "<title>libtpe against the fastest peer in each case</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>',
        text(
            MARGIN, 32, "libtpe against the fastest peer", style='font-size="17" font-weight="600"'
        ),
        muted(
            MARGIN, 52, "Speed as a multiple of the fastest peer's in each case. Longer is better."
        ),
        muted(BARS_LEFT + scale, TOP - 8, "level", "middle"),
        muted(OURS_RIGHT, TOP - 8, "libtpe", "end"),
        muted(PEER_RIGHT, TOP - 8, "peer", "end"),
        muted(MARGIN, height - 14, f"Medians of interleaved rounds. {hardware}."),
    ]
    for tick in range(0, longest + 1, step):
        x = BARS_LEFT + tick * scale
        parts += [rule(x, bottom, GRID), muted(x, bottom + 16, f"{tick}×", "middle")]
    for index, (verdict, ratio) in enumerate(bars):
        parts += row(verdict, ratio, TOP + index * ROW_HEIGHT, scale)
    return "\n".join([*parts, rule(BARS_LEFT + scale, bottom, INK), "</svg>"]) + "\n"
