"""Who takes part: a program, and the options that pick one of its set-ups."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

Options = dict[str, int | float | str]

SYSTEM_JAVA = "java"
PEERS_JAVA = "peers/java"


@dataclass(frozen=True)
class Contender:
    name: str
    program: str  # relative to the programs' folder, or one of the two JVMs
    options: Options = field(default_factory=dict)  # these override the case's

    @property
    def is_java(self) -> bool:
        return self.program in (SYSTEM_JAVA, PEERS_JAVA)

    def variant(self, suffix: str, **options: int | str) -> Contender:
        return replace(self, name=f"{self.name}-{suffix}", options=self.options | options)

    def using(self, **options: int | str) -> Contender:
        return replace(self, options=self.options | options)


LIBTPE = Contender("libtpe", "libtpe")
LIBTPE_CXX = Contender("libtpe-cxx", "libtpe_cxx")
MAILBOX = Contender("mailbox", "mailbox", {"workers": 1})
MUTEX = Contender("mutex", "mutex")
GLIB = Contender("glib", "glib")
MOODYCAMEL = Contender("moodycamel", "moodycamel")
ASIO = Contender("asio", "asio")
OPENMP = Contender("openmp", "openmp")
TBBS = (Contender("tbb", "tbb"), Contender("tbb-current", "peers/tbb"))
FOLLY = Contender("folly", "peers/folly")
TASKFLOW = Contender("taskflow", "peers/taskflow")
JDK = Contender("jdk", SYSTEM_JAVA)
JDK25 = Contender("jdk25", PEERS_JAVA)


def both_jdks(suffix: str, **options: int | str) -> tuple[Contender, ...]:
    return tuple(jdk.variant(suffix, **options) for jdk in (JDK, JDK25))


EXECUTORS = both_jdks("executor")
FORK_JOINS = both_jdks("forkjoin", pool="forkjoin")
JAVA_POOLS = (*EXECUTORS, JDK25.variant("transfer", queue="transfer"), *FORK_JOINS)
NATIVE_POOLS = (MUTEX, GLIB, MOODYCAMEL, *TBBS, FOLLY, TASKFLOW)
POOLS = (*NATIVE_POOLS, *JAVA_POOLS)
LOOPS = (
    *(tbb.variant(kind, schedule=kind) for tbb in TBBS for kind in ("auto", "static")),
    *(OPENMP.variant(kind, schedule=kind) for kind in ("static", "dynamic")),
)
