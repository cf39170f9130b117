"""Every case, with its rivals and targets."""

from __future__ import annotations

import os
from collections.abc import Iterator

from . import contenders as who
from .contenders import LIBTPE, POOLS, Options
from .model import Case, Goal, Setting

MILLION = 1_000_000
WITHIN_3_PERCENT = 1 / 1.03
WITHIN_10_PERCENT = 1 / 1.10
# Per item, at ten times the count. Cache misses may double the time; a worse algorithm does more.
LINEAR_TIME = 0.5
LINEAR_MEMORY = 1 / 1.25


def short(count: int) -> str:
    if count >= MILLION:
        return f"{count // MILLION}m"
    return f"{count // 1000}k" if count >= 1000 else str(count)


def empty_tasks() -> Iterator[Case]:
    shapes = [(p, w) for p in (1, 2, 8) for w in (1, 2, 8, 64)] + [(1, 3), (3, 5), (7, 33)]
    headlines = {
        (1, 1): "Empty tasks, 1 producer, 1 worker",
        (2, 2): "Empty tasks, 2 producers, 2 workers",
        (8, 8): "Empty tasks, 8 producers, 8 workers",
        (1, 64): "Empty tasks, 1 producer, 64 workers",
    }
    for producers, workers in shapes:
        yield Case(
            f"empty/{producers}p{workers}w",
            "empty",
            {"producers": producers, "workers": workers},
            (Goal(POOLS, 4),),
            headline=headlines.get((producers, workers), ""),
        )


def round_trips() -> Iterator[Case]:
    goals = (Goal(POOLS, 2), Goal((who.MAILBOX,), 1 / 1.5))
    yield Case("round-trip/default", "round-trip", {"workers": 4}, goals, headline="Round trip")
    yield Case(
        "round-trip/synchronous",
        "round-trip",
        {"workers": 4, "queue": "synchronous", "policy": "block"},
        (Goal(who.EXECUTORS, 10),),
    )


def queues() -> Iterator[Case]:
    for capacity in (16, 1024, 65536):
        yield Case(
            f"bounded/{capacity}",
            "empty",
            {"queue": f"bounded:{capacity}", "policy": "block"},
            (Goal(who.EXECUTORS, 3),),
            headline="Bounded at 1,024, blocking" if capacity == 1024 else "",
        )
    for name, bits, ratio, headline in (
        ("8-levels", 3, 5, "Priorities, 8 levels"),
        ("distinct", 31, 2, ""),
    ):
        options: Options = {"queue": "priority", "bits": bits, "count": 200_000}
        goals = (Goal(who.EXECUTORS, ratio),)
        yield Case(f"priority/{name}", "priority", options, goals, headline=headline)
    yield Case(
        "tree/stealing",
        "tree",
        {"count": MILLION},
        (Goal((*who.TBBS, who.TASKFLOW, *who.FORK_JOINS), 2),),
        subject=LIBTPE.using(queue="stealing"),
        headline="Each task submits two",
    )
    shared_queues = (who.MUTEX, who.GLIB, who.MOODYCAMEL, who.FOLLY, *who.EXECUTORS)
    yield Case("tree/default", "tree", {}, (Goal(shared_queues),))


def composing() -> Iterator[Case]:
    with_futures = (*who.JAVA_POOLS, who.FOLLY, who.TASKFLOW)
    yield Case("futures", "futures", {}, (Goal(with_futures, 2),), headline="1,000 futures")
    schedulers = who.both_jdks("scheduled", pool="scheduled")
    fork_join = (who.JDK25.variant("forkjoin", pool="forkjoin"),)
    for name, oldest, headline in (("newest", 0, ""), ("oldest", 1, "Schedule and cancel a timer")):
        yield Case(
            f"timers/{name}",
            "timers",
            {"pending": 100_000, "oldest": oldest},
            (Goal(schedulers + fork_join, 2), Goal(schedulers, 2), Goal(fork_join, 1)),
            headline=headline,
        )
    yield Case("batch/own", "batch", {}, (Goal((LIBTPE.variant("single", single=1),), 2),))
    bulk_queues = (who.MOODYCAMEL, who.MUTEX)
    yield Case("batch/peers", "batch", {}, (Goal(bulk_queues, 2),), headline="Batches of 256")
    for keys in (1, 1000, MILLION):
        yield Case(
            f"keyed/{short(keys)}",
            "keyed",
            {"keys": keys, "count": keys} if keys == MILLION else {"keys": keys},
            (Goal((who.ASIO, who.FOLLY), 2),),
            most_rounds=3 if keys == MILLION else None,
            headline="Ordered by key, 1,000 keys" if keys == 1000 else "",
        )


def loops() -> Iterator[Case]:
    cpus = len(os.sched_getaffinity(0))
    for skewed, shape in enumerate(("even", "skewed")):
        for items in (1000, 5000, 100_000, MILLION, 100 * MILLION):
            yield Case(
                f"loop/{shape}-{short(items)}",
                "loop",
                {"items": items, "skewed": skewed, "workers": cpus},
                (Goal(who.LOOPS, WITHIN_3_PERCENT),),
                headline="Parallel for, a million items" if (items, skewed) == (MILLION, 0) else "",
            )


def real_work() -> Iterator[Case]:
    goals = (Goal(POOLS, WITHIN_3_PERCENT),)
    for us in (1, 10, 100):
        headline = "Tasks of 10 µs" if us == 10 else ""
        options: Options = {"us": us, "count": 150_000 // us}
        yield Case(f"work/{us}us", "busy", options, goals, headline=headline)
    yield Case("work/sleep-1ms", "sleeping", {"us": 1000, "workers": 64, "count": 64 * 64}, goals)


def sparse_tasks() -> Iterator[Case]:
    for name, us, seconds in (("50us", 50, 0.06), ("500us", 500, 0.08), ("10ms", 10_000, 0.25)):
        goals = tuple(
            Goal(POOLS, WITHIN_10_PERCENT, metric=metric, sleep_gap_ns=us * 1000)
            for metric in ("cpu_ns", "p50_ns")
        )
        yield Case(f"sparse/{name}", "sparse", {"us": us, "seconds": seconds}, goals)
    yield Case(
        "sparse/spinning",
        "sparse",
        {"us": 500},
        (Goal(who.TBBS, 1, metric="p50_ns"), Goal(who.TBBS, metric="cpu_ns")),
        subject=LIBTPE.using(spin="2ms"),
    )


def crowded() -> Iterator[Case]:
    latency = (Goal(POOLS, metric="p99_ns"), Goal(POOLS, metric="p50_ns"))
    for name, setting in (("one-core", Setting.ONE_CORE), ("beside-busy", Setting.BESIDE_BUSY)):
        yield Case(f"{name}/empty", "empty", {"seconds": 0.1}, (Goal(POOLS, 1),), setting=setting)
        options: Options = {"us": 200, "seconds": 0.1}
        yield Case(f"{name}/latency", "sparse", options, latency, setting=setting)


def footprint() -> Iterator[Case]:
    for count, rivals in ((MILLION, who.NATIVE_POOLS), (10 * MILLION, ())):
        goals = (
            Goal(rivals, limit=33, metric="bytes"),
            Goal(rivals, limit=2048, metric="kept_kib"),
        )
        options: Options = {"count": count, "seconds": 0.3}
        yield Case(f"memory/{short(count)}", "memory", options, goals, most_rounds=1)
    # The limit is what reading the clocks can cost.
    no_cpu = Goal(who.NATIVE_POOLS, limit=0.01, metric="cpu_percent")
    yield Case("idle", "idle", {"workers": 8, "seconds": 0.3}, (no_cpu,), most_rounds=1)


def chores() -> Iterator[Case]:
    short_lived = (who.MUTEX, who.GLIB, who.FOLLY, who.TASKFLOW, *who.EXECUTORS)
    yield Case("lifecycle", "lifecycle", {}, (Goal(short_lived),))
    jdk = Goal(who.EXECUTORS)
    for policy in ("abort", "caller-runs", "discard", "discard-oldest"):
        yield Case(
            f"reject/{policy}", "reject", {"queue": "bounded:1024", "policy": policy}, (jdk,)
        )
    options: Options = {"queue": "bounded:1024", "policy": "block", "producers": 8}
    yield Case("reject/block", "empty", options, (jdk,))
    linear = Goal((LIBTPE.variant("tenth", count=MILLION // 10),), LINEAR_TIME)
    for workload in ("shutdown-now", "remove-each", "remove-last", "cancel"):
        options = {"count": MILLION}
        yield Case(f"backlog/{workload}", workload, options, (jdk, linear), most_rounds=3)


def overheads() -> Iterator[Case]:
    plain = (Goal((LIBTPE.variant("plain"),)),)
    yield Case("cost/hooks", "empty", {}, plain, LIBTPE.using(hooks=1))
    cheap = (Goal(plain[0].rivals, WITHIN_10_PERCENT),)
    yield Case("cost/histograms", "empty", {}, cheap, LIBTPE.using(histograms="on"))
    yield Case("cost/stats", "polled", {}, (Goal((LIBTPE.variant("unasked", stats=0),)),))
    yield Case("cost/plugin", "empty", {}, plain, LIBTPE.using(queue="./queue-plugin.so"))
    yield Case("cost/cxx-execute", "empty", {}, plain, who.LIBTPE_CXX)
    yield Case("cost/cxx-execute-boxed", "empty", {}, plain, who.LIBTPE_CXX.using(boxed=1))
    yield Case("cost/cxx-futures", "futures", {}, plain, who.LIBTPE_CXX)


def ten_times() -> Iterator[Case]:
    for workload, size, count in (
        ("timers", "pending", MILLION),
        ("live-keys", "count", 10 * MILLION),
        ("group", "count", 10 * MILLION),
    ):
        tenth = (LIBTPE.variant("tenth", **{size: count // 10}),)
        goals = (Goal(tenth, LINEAR_TIME), Goal(tenth, LINEAR_MEMORY, metric="bytes"))
        options: Options = {size: count, "oldest": 1} if workload == "timers" else {size: count}
        yield Case(f"scale/{workload}-{short(count)}", workload, options, goals, most_rounds=3)


CASES = [
    *empty_tasks(),
    *round_trips(),
    *queues(),
    *composing(),
    *loops(),
    *real_work(),
    *sparse_tasks(),
    *crowded(),
    *footprint(),
    *chores(),
    *overheads(),
    *ten_times(),
]
