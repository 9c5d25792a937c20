"""What workers gain, what the journal costs, and whether a run survives being killed.

    python benchmarks/long_runs.py                  # every part but the soak
    python benchmarks/long_runs.py journal replay   # some of them
    python benchmarks/long_runs.py soak

The exit status is 1 if a part misses its target.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import statistics
import sys
import tempfile
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import metaheur as mh

BOX = mh.Real(-5, 5, size=10)


def sphere(x):
    return np.square(x).sum(axis=-1)


def timed(function, *arguments, **options):
    begun = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - begun, result


def busy(x):
    # The thread's own CPU time, so that two workers on one core would gain nothing.
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        pass
    return sphere(x)


def processes(folder):
    options = {"budget": 1000, "seed": 0, "batch": 2}
    alone, first = timed(mh.minimize, busy, BOX, **options)
    shared, second = timed(mh.minimize, busy, BOX, workers=2, **options)
    gain = alone / shared
    yield (
        "1,000 evaluations of 20 ms of CPU on two workers, their start included",
        f"{gain:.2f} times faster",
        "1.8",
        gain >= 1.8 and first.history == second.history,
    )


def dask(folder):
    from distributed import Client, LocalCluster

    def sleeping(x):
        time.sleep(0.5)
        return np.square(x).sum()

    with (
        LocalCluster(
            n_workers=16,
            threads_per_worker=1,
            host="127.0.0.1",
            memory_limit=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        options = {"workers": client, "batch": 16, "seed": 0}
        mh.minimize(sleeping, BOX, budget=16, **options)  # Each worker imports metaheur.
        seconds, _ = timed(mh.minimize, sleeping, BOX, budget=640, **options)
    share = 640 * 0.5 / 16 / seconds
    title = "640 sleeps of 0.5 s on 16 Dask workers, with the default optimizer"
    yield title, f"{share:.0%} efficient", "85%", share >= 0.85


def journal(folder):
    problem, budget, costs = mh.problem("rastrigin", size=30), 100_000, []
    for seed in range(7):
        options = {"optimizer": "ga", "budget": budget, "seed": seed}
        bare, _ = timed(mh.optimize, problem, **options)
        stored, _ = timed(mh.optimize, problem, journal=folder / f"cost{seed}.db", **options)
        costs.append((stored - bare) / budget * 1e6)
    cost = statistics.median(costs)
    yield (
        "The journal, for each vectorized evaluation of 30 reals",
        f"{cost:.2f} µs",
        "3",
        cost <= 3,
    )


def written_bytes():
    return psutil.Process().io_counters().write_chars


def plain_journal(folder):
    for name in ("ga", "auto", "annealing"):
        run, costs = partial(mh.minimize, sphere, BOX, name, budget=20_000), []
        for seed in range(5):
            path, before = folder / f"{name}{seed}.db", written_bytes()
            stored, _ = timed(run, seed=seed, journal=path)
            ratio = (written_bytes() - before) / path.stat().st_size
            costs.append((stored - timed(run, seed=seed)[0]) / 20_000 * 1e6)
        cost = statistics.median(costs)
        yield (
            f"The journal, for each plain evaluation under `{name}`",
            f"{cost:.1f} µs; writes {ratio:.2f} times its size",
            "25; 10",
            cost <= 25 and ratio <= 10,
        )


def damage(folder, trials=1000):
    """Half flip a bit, and half zero a sector, of a journal that was closed and of a live copy."""
    closed, live, spoiled = (folder / name for name in ("closed.db", "live.db", "spoiled.db"))
    options = {"budget": 2000, "seed": 0, "callback": lambda _: shutil.copy(closed, live)}
    mh.minimize(sphere, BOX, journal=closed, **options)
    for path in closed, live:
        rng, outcomes = np.random.default_rng(0), Counter()
        sound, expected = path.read_bytes(), mh.read_journal(path).frame()
        for trial in range(trials):
            content, place = bytearray(sound), rng.integers(len(sound))
            if trial % 2:
                content[place] ^= 1 << rng.integers(8)
            else:
                sector = slice(place // 512 * 512, place // 512 * 512 + 512)
                content[sector] = bytes(len(content[sector]))
            spoiled.write_bytes(content)
            try:
                with warnings.catch_warnings(action="error"):
                    same = mh.read_journal(spoiled).frame().equals(expected)
                outcomes["unchanged" if same else "misread"] += 1
            except mh.JournalError:
                outcomes["refused"] += 1
            except mh.JournalWarning:
                outcomes["cut short with a warning"] += 1
        found = ", ".join(f"{count} {name}" for name, count in outcomes.items())
        name = f"{trials:,} flipped bits and zeroed sectors, in a {path.stem} journal"
        yield name, found, "none misread", not outcomes["misread"]


def replay(folder):
    problem = mh.problem("rastrigin", size=30)
    options = {"optimizer": "ga", "budget": 10**6, "journal": folder / "million.db", "resume": True}
    first = mh.optimize(problem, seed=0, **options)
    seconds, second = timed(mh.optimize, problem, **options)
    met = seconds <= 10 and first.history == second.history
    yield "Replaying a million evaluations", f"{seconds:.1f} s", "10", met


def peak_megabytes(budget, path):
    """Of a run that is stored, replayed and read."""
    for _ in range(2):
        mh.minimize(sphere, BOX, "ga", vectorized=True, budget=budget, journal=path, resume=True)
    assert mh.read_journal(path).result.evaluations == budget
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def memory(folder):
    peaks = []
    for budget in (10**5, 10**7):
        # A process inherits the peak of the one that starts it, and a fork server's is small.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
            peaks.append(fresh.submit(peak_megabytes, budget, folder / f"{budget}.db").result())
    yield (
        "Peak memory to store, replay and read 100,000 and 10 million evaluations",
        f"{peaks[0]:.0f} MB and {peaks[1]:.0f} MB",
        "within 10%",
        peaks[1] <= 1.1 * peaks[0],
    )


def logged(x, seed):
    with Path(os.environ["SOAK_CALLS"]).open("a") as log:
        log.write(f"{seed:15} {x[0]:+.12f}\n")
    time.sleep(0.002)
    if seed % 50 == 0:
        raise ArithmeticError("the solver diverged")
    return sphere(x) + seed % 1000 / 1e4


LINE_BYTES = 32  # It divides a page. A kill can cut a write that crosses one.


def soak_run(calls, **options):
    os.environ["SOAK_CALLS"] = str(calls)
    return mh.minimize(logged, BOX, noisy=True, on_error="skip", budget=12_000, seed=0, **options)


def soak(folder):
    """Runs with `batch` end as the unbroken one. Runs on busy workers lose nothing."""
    for name in ("batch", "busy"):
        (folder / name).mkdir()
    yield killed_run(folder / "batch", {"batch": 2}, lambda kill: 2 if kill % 4 == 3 else None)
    yield killed_run(folder / "busy", {}, lambda kill: 4)


def killed_run(folder, options, workers_at, kills=200):
    """Every fifth start is killed as it opens the journal or replays."""
    context, rng = multiprocessing.get_context("forkserver"), np.random.default_rng(0)
    context.set_forkserver_preload(["__main__", "metaheur.engine.resuming"])
    calls, stored = folder / "calls", {"journal": folder / "soak.db", "resume": True}
    stored |= options | {"trust": True}  # Every repeated call is then one that was lost.
    calls.touch()
    in_flight = landed = 0
    for kill in range(kills):
        workers = workers_at(kill)
        run = context.Process(target=soak_run, args=[calls], kwargs=stored | {"workers": workers})
        size = calls.stat().st_size + LINE_BYTES * rng.integers(1, 60) * (kill % 5 > 0)
        run.start()
        while calls.stat().st_size < size and run.is_alive():
            time.sleep(0.001)
        time.sleep(rng.random() * (0.004 if kill % 5 else 0.15))
        run.kill()
        run.join()
        landed += run.exitcode == -9
        in_flight += workers or 1
    resumed = soak_run(calls, **stored)
    made = Counter(calls.read_text().splitlines())
    repeated, what = (
        made.total() - len(made),
        f"{landed} kills in 12,000 noisy, failing evaluations",
    )
    sound = landed == kills and repeated <= in_flight and len(made) == resumed.evaluations == 12_000
    if not options:
        found = f"all {len(made):,} stored, {repeated} repeated"
        return f"{what}, on four busy workers", found, f"{in_flight} at most, in flight", sound
    unbroken = soak_run(folder / "unbroken", **options)
    same = all(
        np.array_equal(getattr(resumed, name), getattr(unbroken, name))
        for name in ("x", "value", "history", "evaluations", "failures")
    )
    found = f"{'the same' if same else 'another'} result, {repeated} repeated"
    return f"{what}, with `batch`", found, f"the same, {in_flight} at most", sound and same


PARTS = {
    each.__name__: each
    for each in (processes, dask, journal, plain_journal, damage, replay, memory, soak)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    names = parser.parse_args().parts or [name for name in PARTS if name != "soak"]
    if unknown := set(names) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    print("| Measure | Result | Target | Met |\n|---|---|---|---|")
    missed = False
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for *cells, met in PARTS[name](Path(folder)):
                print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |", flush=True)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
