"""Measures a case in rounds. Each round runs every contender once, so that they share its luck."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field

from .contenders import MAILBOX, Contender, Options
from .model import Case
from .processes import Launcher, RunFailed, neighbours
from .samples import FAILED, OK, SKIPPED, TIMED_OUT, Sample, describe_hardware

SIZES = ("count", "pending", "keys", "items")
SMOKE_SHRINK = 1000
SMOKE_SECONDS = 0.002
WARM_UP_SECONDS = 0.15
MAILBOX_SECONDS = 0.005


def request(workload: str, options: Options) -> list[str]:
    return [workload, *(f"{key}={value}" for key, value in options.items())]


def parse_metrics(answer: str) -> dict[str, float]:
    return {name: float(value) for name, value in (word.split("=") for word in answer.split())}


@dataclass
class Session:
    launcher: Launcher
    rounds: int
    seconds: float
    smoke: bool
    hardware: str = field(default_factory=describe_hardware)
    versions: dict[str, str] = field(default_factory=dict)

    def measure(self, case: Case, contenders: list[Contender]) -> list[Sample]:
        samples: list[Sample] = []
        for number in range(1, min(self.rounds, case.most_rounds or self.rounds) + 1):
            out = {sample.contender for sample in samples if sample.status != OK}
            remaining = [contender for contender in contenders if contender.name not in out]
            # Alternating the order cancels any drift within a round.
            samples += self.round(case, remaining if number % 2 else remaining[::-1], number)
            print(".", end="", file=sys.stderr, flush=True)
        # A JVM that had seen other cases would have compiled its code for them.
        if not self.smoke:
            self.launcher.stop_jvms()
        return samples

    def round(self, case: Case, contenders: list[Contender], number: int) -> list[Sample]:
        if number == 1 and not self.smoke:
            for contender in contenders:
                self.warm_up(case, contender)
        mailbox = self.mailbox_ns()
        samples = []
        with neighbours(case.setting):
            for contender in contenders:
                words = request(case.workload, self.options(case, contender))
                status, metrics = self.attempt(case, contender, words)
                version = "" if status == SKIPPED else self.version(contender.program)
                command = " ".join([contender.program, *words])
                samples += [
                    Sample(
                        case.name,
                        contender.name,
                        number,
                        status,
                        metric,
                        value,
                        mailbox,
                        command,
                        version,
                        self.hardware,
                    )
                    for metric, value in (metrics or {"": 0.0}).items()
                ]
        return samples

    def options(self, case: Case, contender: Contender) -> Options:
        options: Options = {"seconds": self.seconds} | case.options | contender.options
        if self.smoke:
            options |= {k: int(options[k]) // SMOKE_SHRINK + 1 for k in SIZES if k in options}
            options["seconds"] = SMOKE_SECONDS
        return options

    def run(self, case: Case, contender: Contender, words: list[str]) -> str:
        jvm = "" if self.smoke else contender.name
        return self.launcher.run(contender.program, words, case.setting, jvm)

    def attempt(
        self, case: Case, contender: Contender, words: list[str]
    ) -> tuple[str, dict[str, float]]:
        if not self.launcher.is_installed(contender.program):
            return SKIPPED, {}
        try:
            return OK, parse_metrics(self.run(case, contender, words))
        except subprocess.TimeoutExpired:
            return TIMED_OUT, {}
        except RunFailed as error:
            print(f"\n{case.name}: {contender.name} failed: {error}", file=sys.stderr)
            return FAILED, {}

    def warm_up(self, case: Case, contender: Contender) -> None:
        """Runs a JVM twice: its second pool undoes what the compiler assumed about the first."""
        if not (contender.is_java and self.launcher.is_installed(contender.program)):
            return
        options = self.options(case, contender) | {"seconds": WARM_UP_SECONDS}
        if case.workload == "sparse":
            options["us"] = 10  # at the real pace, nothing would get hot enough to be compiled
        with suppress(RunFailed, subprocess.TimeoutExpired):  # the first round reports these
            for _ in range(2):
                self.run(case, contender, request(case.workload, options))

    def mailbox_ns(self) -> float:
        words = request("round-trip", MAILBOX.options | {"seconds": MAILBOX_SECONDS})
        return parse_metrics(self.launcher.run(MAILBOX.program, words))["ns"]

    def version(self, program: str) -> str:
        if program not in self.versions:
            self.versions[program] = self.launcher.run(program, ["version"])
        return self.versions[program]
