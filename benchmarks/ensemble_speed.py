"""The rare-event ensembles' two hot spots against their peers, on one thread.

    OMP_NUM_THREADS=1 python benchmarks/ensemble_speed.py

fuzzy-c-means pins an old NumPy, though it runs on the new: install it with `--no-deps`, beside
pydantic, tqdm and typer.
"""

import statistics
import time
import tracemalloc

import numpy as np
import skfuzzy
from fcmeans import FCM
from sklearn.metrics import average_precision_score, roc_auc_score

from metaheur_problems.ensemble import FuzzyCMeans, SubsetProblem

CLUSTERS = 100


def seconds(call, repeats):
    times = []
    for _ in range(repeats):
        begun = time.perf_counter()
        call()
        times.append(time.perf_counter() - begun)
    return statistics.median(times)


def iteration(fit, more):
    """Seconds for each further iteration, and the peak megabytes that a whole fit allocates."""
    fit(1)
    each = (seconds(lambda: fit(1 + more), 3) - seconds(lambda: fit(1), 3)) / more
    tracemalloc.start()
    fit(2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return each, peak / 1e6


def clustering(X, m):
    ours = iteration(lambda n: FuzzyCMeans(CLUSTERS, fuzzifier=m, max_iter=n, tol=0).fit(X), 40)
    peers = (
        iteration(lambda n: skfuzzy.cmeans(X.T, CLUSTERS, m, 0, n + 1, seed=0), 3),
        iteration(lambda n: FCM(n_clusters=CLUSTERS, m=m, max_iter=n, error=1e-9).fit(X), 3),
    )
    cells = " | ".join(f"{1e3 * each:.0f} ms, {peak:,.0f} MB" for each, peak in (ours, *peers))
    print(f"| {m} | {cells} | {min(peers)[0] / ours[0]:.1f} |", flush=True)


def subset(title, scores, y, metric, peer):
    problem, every = SubsetProblem(scores, y, metric=metric), np.ones((1, scores.shape[1]), bool)
    error = abs(problem.score(every)[0] - peer(y, scores[:, every[0]].mean(axis=1)))
    ours = seconds(lambda: problem.score(every), 21)
    theirs = seconds(lambda: peer(y, scores.mean(axis=1)), 5)
    cells = f"{1e3 * ours:.1f} | {1e3 * theirs:.0f} | {theirs / ours:.0f} | {error:.0e}"
    print(f"| {problem.title}, {title} | {cells} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    print("| Measure | Ours, ms | scikit-learn, ms | Ratio | Difference |\n|---|---|---|---|---|")
    y = rng.random(1_500_000) < 0.0084
    odds = 0.87 * y[:, None] + rng.normal(size=(len(y), 1)) + rng.normal(0, 0.3, (len(y), 8))
    scores = 1 / (1 + np.exp(-odds))
    subset("distinct scores", scores, y, "auc", roc_auc_score)
    subset("scores in hundredths", scores.round(2), y, "auc", roc_auc_score)
    subset("scores crowded near 0", scores**12, y, "auc", roc_auc_score)
    subset("distinct scores", scores, y, "average_precision", average_precision_score)

    print("\n| Fuzzifier | Ours | scikit-fuzzy | fuzzy-c-means | Ratio |\n|---|---|---|---|---|")
    X = rng.normal(size=(200_000, 5)) + rng.integers(0, 3, (200_000, 5)) * 4
    for m in (1.2, 2.0, 1.3):
        clustering(X, m)


if __name__ == "__main__":
    main()
