"""Judges samples against the goals of their cases."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from .model import Case, Goal
from .samples import OK, SKIPPED, Sample

Series = dict[int, float]  # by round


@dataclass(frozen=True)
class Figure:
    contender: str
    series: Series

    @property
    def median(self) -> float:
        return median(self.series.values())

    @property
    def spread(self) -> float:
        """Half the range of the rounds, as a share of the median."""
        values = self.series.values()
        return (max(values) - min(values)) / 2 / self.median if self.median else 0


@dataclass(frozen=True)
class Verdict:
    case: Case
    goal: Goal
    ours: Figure | None
    rivals: list[Figure]  # those that count, best first
    mishaps: dict[str, str]  # who failed or timed out

    @property
    def ratio(self) -> float | None:
        """The median over the rounds of the best rival's figure divided by ours."""
        if not (self.ours and self.rivals):
            return None
        ours, theirs = self.ours.series, self.rivals[0].series
        return median(theirs[n] / ours[n] if ours[n] else math.inf for n in ours)

    @property
    def met(self) -> bool | None:
        """None if there is no target, or nothing to compare."""
        if self.case.subject.name in self.mishaps:
            return False
        if self.ours and self.goal.limit is not None:
            return self.ours.median <= self.goal.limit
        if self.ratio is not None and self.goal.ratio is not None:
            return self.ratio >= self.goal.ratio
        return None


def figures(samples: list[Sample], metric: str) -> dict[str, Figure]:
    """The figures of those contenders that finished every round."""
    unfinished = {sample.contender for sample in samples if sample.status != OK}
    series: dict[str, Series] = defaultdict(dict)
    for sample in samples:
        if sample.metric == metric and sample.contender not in unfinished:
            series[sample.contender][sample.round] = sample.value
    return {name: Figure(name, values) for name, values in series.items()}


def sleepers(samples: list[Sample], names: list[str], gap_ns: int) -> list[str]:
    """Those whose CPU time per task is less than half the gap above the most frugal one's."""
    cpu = {n: figure.median for n, figure in figures(samples, "cpu_ns").items() if n in names}
    return [name for name, used in cpu.items() if used < min(cpu.values()) + gap_ns / 2]


def judge_goal(case: Case, goal: Goal, samples: list[Sample]) -> Verdict:
    measured = figures(samples, goal.metric)
    names = [rival.name for rival in goal.rivals]
    mishaps = {
        sample.contender: sample.status
        for sample in samples
        if sample.status not in (OK, SKIPPED) and sample.contender in [case.subject.name, *names]
    }
    if goal.sleep_gap_ns:
        names = sleepers(samples, names, goal.sleep_gap_ns)
    rivals = sorted((measured[n] for n in names if n in measured), key=lambda rival: rival.median)
    return Verdict(case, goal, measured.get(case.subject.name), rivals, mishaps)


def judge(cases: list[Case], samples: list[Sample]) -> list[Verdict]:
    by_case = defaultdict(list)
    for sample in samples:
        by_case[sample.case].append(sample)
    return [
        judge_goal(case, goal, by_case[case.name])
        for case in cases
        if case.name in by_case
        for goal in case.goals
    ]
