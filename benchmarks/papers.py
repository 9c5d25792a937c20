"""Both papers' problems with each optimizer: time from the command line, and search quality.

    python benchmarks/papers.py DATA

DATA is a folder with classification/pima.csv and imbalanced/*.csv, labelled in a `class` column.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import metaheur as mh

OPTIMIZERS = ["ga", "bso", "ebso", "egbso"]
TOLERANCE = 0.0002


def commands(data):
    print("| Problem | Optimizer | Seconds | Held out |\n|---|---|---|---|")
    for problem, table, score in (
        ("fuzzy-membership", "classification/pima.csv", "held_out_accuracy"),
        ("ensemble-subset", "imbalanced/mammography.csv", "held_out_auc"),
    ):
        for name in OPTIMIZERS:
            line = f"-m metaheur run {problem} --target class --optimizer {name} --seed 0 --json"
            begun = time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, *line.split(), "--data", data / table]
            )
            seconds, held_out = time.perf_counter() - begun, json.loads(printed)["report"][score]
            print(f"| `{problem}` | `{name}` | {seconds:.1f} | {held_out:.3f} |", flush=True)


def against_exhaustive(tables, pools, seeds):
    gaps = {name: [] for name in [*OPTIMIZERS, "random"]}
    for table in tables:
        for pool in range(pools):
            problem = mh.problem("ensemble-subset", data=table, target="class", seed=pool)
            best = mh.optimize(problem, "exhaustive", budget=2**12).value
            for name, found in gaps.items():
                runs = (mh.optimize(problem, name, budget=800, seed=seed) for seed in range(seeds))
                found += [best - run.value for run in runs]
    print(f"\n| Optimizer | Runs within {TOLERANCE} | Largest gap |\n|---|---|---|")
    for name, found in gaps.items():
        within = np.count_nonzero(np.array(found) <= TOLERANCE)
        print(f"| `{name}` | {within} of {len(found)} | {max(found):.5f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    commands(data)
    against_exhaustive([data / "imbalanced/mammography.csv"], pools=5, seeds=10)
    against_exhaustive(sorted(data.glob("imbalanced/*.csv")), pools=1, seeds=5)


if __name__ == "__main__":
    main()
