"""Microseconds for each evaluation, objective included, against the quickest libraries.

    OMP_NUM_THREADS=1 python benchmarks/peer_speed.py

The objective is Rastrigin in 30 variables, or ZDT1 for NSGA-II, with 20,000 evaluations. Both sides
have a population of 100 unless the row says otherwise. Figures are medians over the seeds.
"""

import argparse
import time
from functools import partial

import numpy as np

import metaheur as mh
from speed import peers, searching

SIZE, BUDGET = 30, 20_000
SHIFT = np.random.default_rng([*b"shift"]).uniform(-2, 2, SIZE)


class Objective:
    """A function of one point or of a batch, which counts the points."""

    kind, size, whole, constrained = "real", SIZE, False, False

    def __init__(self, objectives):
        self.objectives, self.count = objectives, 0
        self.low, self.high = (-5.12, 5.12) if objectives == 1 else (0.0, 1.0)

    def __call__(self, x):
        self.count += x.size // SIZE
        if self.objectives == 1:
            z = x - SHIFT
            return (z * z - 10 * np.cos(2 * np.pi * z)).sum(axis=-1) + 10 * SIZE
        g = 1 + 9 * x[..., 1:].sum(axis=-1) / (SIZE - 1)
        return np.array([x[..., 0], g - np.sqrt(x[..., 0] * g)]).T

    def encoding(self):
        return mh.Real(self.low, self.high, SIZE)


ROWS = [
    ("de", True, 100, "SciPy", peers.scipy_de),
    ("de", True, 100, "minionpy L-SHADE", peers.by_minionpy),
    ("de", True, None, "minionpy L-SHADE", peers.by_minionpy),
    ("pso", True, 100, "pymoo", partial(peers.by_pymoo, "pso")),
    ("cmaes", True, 100, "pycma", peers.by_pycma),
    ("cmaes", True, None, "pycma", peers.by_pycma),
    ("nsga2", True, 100, "pymoo", partial(peers.by_pymoo, "nsga2")),
    ("nsga2", True, 1000, "pygmo", partial(peers.by_pygmo, "nsga2")),
    ("ga", False, 100, "pygmo", partial(peers.by_pygmo, "ga")),
    ("de", False, 100, "pygmo", partial(peers.by_pygmo, "de")),
    ("pso", False, 100, "pygmo", partial(peers.by_pygmo, "pso")),
]


def microseconds(run, objectives, population, seed):
    f, begun = Objective(objectives), time.process_time()
    run(f, population, BUDGET, seed)
    return 1e6 * (time.process_time() - begun) / f.count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="*")
    parser.add_argument("--seeds", type=int, default=7)
    arguments = parser.parse_args()
    print("| Optimizer | Objective | Population | µs | Peer | Its µs | Times its rate |")
    print("|---|---|---|---|---|---|---|")
    for name, vectorized, population, title, peer in ROWS:
        if name in (arguments.optimizers or [name]):
            sides = partial(searching.minimize, name, vectorized=vectorized), peer
            times = [
                [microseconds(side, 1 + (name == "nsga2"), population, seed) for side in sides]
                for seed in range(arguments.seeds)
            ]
            own, theirs = np.median(times, axis=0)
            kind = f"{'vectorized' if vectorized else 'plain'} | {population or 'default'}"
            cells = f"{own:.2f} | {title} | {theirs:.2f} | {theirs / own:.2f}"
            print(f"| `{name}` | {kind} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
