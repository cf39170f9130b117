"""What a case is, and what is asked of libtpe in it. Lower is better for every metric."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from .contenders import LIBTPE, Contender, Options


class Setting(Enum):
    ALONE = auto()
    ONE_CORE = auto()
    BESIDE_BUSY = auto()


@dataclass(frozen=True)
class Goal:
    """One row of the report. With neither a ratio nor a limit, it only informs."""

    rivals: tuple[Contender, ...] = ()
    ratio: float | None = None  # the best rival's figure over libtpe's must reach this
    limit: float | None = None  # libtpe's figure must not exceed this
    metric: str = "ns"
    sleep_gap_ns: int | None = None  # count only the rivals that sleep between tasks so far apart


@dataclass(frozen=True)
class Case:
    name: str
    workload: str
    options: Options
    goals: tuple[Goal, ...]
    subject: Contender = LIBTPE
    setting: Setting = Setting.ALONE
    most_rounds: int | None = None  # for cases that are slow, or that hardly vary
    headline: str = ""  # its label in the chart, which shows its first goal

    @property
    def contenders(self) -> list[Contender]:
        rivals = {rival.name: rival for goal in self.goals for rival in goal.rivals}
        return [self.subject, *rivals.values()]
