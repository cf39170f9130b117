"""Runs libtpe's benchmark, prints a table, and writes results.csv, results.md and results.svg."""

from __future__ import annotations

import argparse
import re
import sys
import time
from pathlib import Path

from . import chart, tables
from .cases import CASES
from .model import Case
from .processes import Launcher
from .rounds import Session
from .samples import FAILED, TIMED_OUT, Sample, read_csv, write_csv
from .verdicts import judge


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text} is no regular expression: {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="runner", description=__doc__)
    add = parser.add_argument
    add("--programs", type=Path, default=Path(), help="the folder of the built programs")
    add("--peers", default="", help="the prefix of the optional peers")
    add("--output", type=Path, help="the folder for the reports (default: that of the programs)")
    add("--cases", type=pattern, default="", help="only the cases that this pattern finds")
    add("--contenders", type=pattern, default="", help="only the rivals that this pattern finds")
    add("--rounds", type=int, default=5, help="runs of each contender in a case (default: 5)")
    add("--seconds", type=float, default=0.06, help="the length of a run (default: 0.06)")
    add("--limit", type=float, default=20, help="seconds until a run is stopped (default: 20)")
    add("--smoke", action="store_true", help="one tiny round, to check that everything works")
    add(
        "--from-csv", type=Path, nargs="+", help="only report; a later file's cases replace earlier"
    )
    add("--list", action="store_true", help="list the cases and their contenders")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.seconds <= 0 or arguments.limit <= 0:
        parser.error("--rounds, --seconds and --limit must be positive")
    if arguments.peers and not Path(arguments.peers).is_dir():
        parser.error(f"{arguments.peers} is not a folder")
    return arguments


def measure(cases: list[Case], arguments: argparse.Namespace) -> list[Sample]:
    peers = Path(arguments.peers).resolve() if arguments.peers else None
    launcher = Launcher(arguments.programs, peers, arguments.limit)
    if not launcher.is_installed("libtpe"):
        sys.exit(f"{arguments.programs} has no benchmark programs: run make bench-programs")
    rounds = 1 if arguments.smoke else arguments.rounds
    session = Session(launcher, rounds, arguments.seconds, arguments.smoke)
    samples: list[Sample] = []
    try:
        for number, case in enumerate(cases, 1):
            print(f"[{number}/{len(cases)}] {case.name} ", end="", file=sys.stderr, flush=True)
            start = time.monotonic()
            subject, *rivals = case.contenders
            chosen = [rival for rival in rivals if arguments.contenders.search(rival.name)]
            measured = session.measure(case, [subject, *chosen])
            samples += measured
            brief = " ".join(filter(None, tables.summary_row(judge([case], measured)[0])[1:]))
            print(f" {brief} ({time.monotonic() - start:.1f} s)", file=sys.stderr)
    except KeyboardInterrupt:
        print("\ninterrupted; reporting the finished cases", file=sys.stderr)
    finally:
        launcher.stop_jvms()
    return samples


def load(paths: list[Path], cases: list[Case]) -> list[Sample]:
    by_case: dict[str, list[Sample]] = {case.name: [] for case in cases}
    for path in paths:
        try:
            samples = read_csv(path)
        except (OSError, KeyError, TypeError, ValueError) as error:
            sys.exit(f"cannot read results from {path}: {error!r}")
        for name in by_case.keys() & {sample.case for sample in samples}:
            by_case[name] = [sample for sample in samples if sample.case == name]
    return [sample for samples in by_case.values() for sample in samples]


def is_broken(sample: Sample) -> bool:
    """A missed target is only a result, and so is a peer that is too slow."""
    too_slow = sample.status == TIMED_OUT and sample.contender.startswith("libtpe")
    return too_slow or sample.status == FAILED


def main() -> int:
    arguments = parse_arguments()
    cases = [case for case in CASES if arguments.cases.search(case.name)]
    if arguments.list:
        for case in cases:
            print(f"{case.name}:", *(contender.name for contender in case.contenders))
        return 0
    samples = load(arguments.from_csv, cases) if arguments.from_csv else measure(cases, arguments)
    if not samples:
        sys.exit("no case to report; --list shows their names")
    verdicts = judge(cases, samples)
    output = arguments.output or arguments.programs
    output.mkdir(parents=True, exist_ok=True)
    write_csv(output / "results.csv", samples)
    (output / "results.md").write_text(tables.markdown(verdicts, samples), encoding="utf-8")
    (output / "results.svg").write_text(chart.render(verdicts, samples[0].hardware), "utf-8")
    print(tables.terminal(verdicts, samples))
    if arguments.smoke:
        print("A smoke run is too short for its figures to mean anything.")
    print(f"Wrote results.csv, results.md and results.svg in {output}")
    return int(any(map(is_broken, samples)))


if __name__ == "__main__":
    sys.exit(main())
