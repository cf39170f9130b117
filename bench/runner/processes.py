"""Runs contenders: a new process for each native run, and a JVM that stays warm between rounds."""

from __future__ import annotations

import os
import select
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .contenders import PEERS_JAVA, SYSTEM_JAVA
from .model import Setting

# The throughput collector has the cheapest barriers, and few runs fill this young generation.
JVM_FLAGS = (
    "-XX:+UseParallelGC",
    "-Xms3g",
    "-Xmx3g",
    "-Xmn2g",
    "-XX:+UseTransparentHugePages",
    "-XX:-UsePerfData",
    "-Xlog:disable",
)


class RunFailed(Exception):
    """The program ended without a result. The message is what it printed."""


class Jvm:
    def __init__(self, command: list[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )

    def ask(self, words: list[str], limit: float) -> str:
        process = self.process
        assert process.stdin and process.stdout and process.stderr
        print(*words, file=process.stdin, flush=True)
        if not select.select([process.stdout], [], [], limit)[0]:
            raise subprocess.TimeoutExpired(words, limit)
        answer: str = process.stdout.readline()
        if not answer:
            raise RunFailed(process.stderr.read().strip())
        return answer.strip()

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class Launcher:
    def __init__(self, folder: Path, peers: Path | None, limit: float) -> None:
        self.folder = folder
        self.limit = limit
        self.has_peers = peers is not None
        self.java: dict[str, str | None] = {
            SYSTEM_JAVA: shutil.which("java"),
            PEERS_JAVA: shutil.which(f"{peers}/bin/java") if peers else None,
        }
        self.jvms: dict[str, Jvm] = {}

    def is_installed(self, program: str) -> bool:
        if program.startswith("peers/") and not self.has_peers:
            return False
        if program in self.java:
            return bool(self.java[program]) and (self.folder / "classes/Bench.class").exists()
        return (self.folder / program).exists()

    def run(
        self, program: str, words: list[str], setting: Setting = Setting.ALONE, jvm: str = ""
    ) -> str:
        """Returns the program's answer. Java runs that give one `jvm` name share a JVM."""
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        prefix = one_core if setting is Setting.ONE_CORE else []
        if java := self.java.get(program):
            command = [*prefix, java, *JVM_FLAGS, "-cp", "classes", "Bench"]
            return self.ask_jvm(jvm or program, command, words)
        result = subprocess.run(
            [*prefix, f"./{program}", *words],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=self.limit,
            check=False,
        )
        if result.returncode != 0:
            raise RunFailed(result.stderr.strip() or f"exit status {result.returncode}")
        return result.stdout.strip()

    def ask_jvm(self, name: str, command: list[str], words: list[str]) -> str:
        if name not in self.jvms:
            self.jvms[name] = Jvm(command, self.folder)
        try:
            return self.jvms[name].ask(words, self.limit)
        except (RunFailed, subprocess.TimeoutExpired):
            self.jvms.pop(name).stop()
            raise

    def stop_jvms(self) -> None:
        while self.jvms:
            self.jvms.popitem()[1].stop()


@contextmanager
def neighbours(setting: Setting) -> Iterator[None]:
    """Runs two busy processes, if the setting has them. They also end if the runner is killed."""
    with ExitStack() as stack:
        for _ in range(2 if setting is Setting.BESIDE_BUSY else 0):
            process = stack.enter_context(
                subprocess.Popen(["sh", "-c", "while kill -0 $PPID; do :; done"])
            )
            stack.callback(process.kill)
        yield
