"""The raw figures, and their CSV form. Every report is made from these alone."""

from __future__ import annotations

import csv
import os
import platform
from dataclasses import asdict, dataclass, fields
from pathlib import Path

OK = "ok"
SKIPPED = "skipped"
TIMED_OUT = "timed out"
FAILED = "failed"


@dataclass(frozen=True)
class Sample:
    case: str
    contender: str
    round: int
    status: str
    metric: str  # empty unless the status is OK
    value: float
    mailbox_ns: float  # the bare cross-core round trip just before this round
    command: str
    version: str
    hardware: str


def describe_hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = models[0] if models else platform.machine()
    kernel = platform.release().partition("-")[0]
    return f"{processor}, {len(os.sched_getaffinity(0))} CPUs, Linux {kernel}"


def write_csv(path: Path, samples: list[Sample]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Sample)], lineterminator="\n")
        writer.writeheader()
        writer.writerows(asdict(sample) for sample in samples)


def read_csv(path: Path) -> list[Sample]:
    with path.open(newline="", encoding="utf-8") as file:
        return [
            Sample(
                case=row["case"],
                contender=row["contender"],
                round=int(row["round"]),
                status=row["status"],
                metric=row["metric"],
                value=float(row["value"]),
                mailbox_ns=float(row["mailbox_ns"]),
                command=row["command"],
                version=row["version"],
                hardware=row["hardware"],
            )
            for row in csv.DictReader(file)
        ]
