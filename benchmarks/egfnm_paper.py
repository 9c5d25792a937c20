"""The EGFNM paper's whole experiment: its Tables 2 to 6, and its figures.

    python benchmarks/egfnm_paper.py OUT
    python benchmarks/egfnm_paper.py OUT --table sepsis-survival.csv

It runs on 3,129,733 synthetic calls, or on a table whose `class` column is 1 for the rare rows.
Half of each class is held out. Nets and subsets are chosen on validation rows from the other half,
and the held-out rows are scored only when every choice has been made. OUT gets the figures.
"""

import argparse
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from matplotlib import pyplot
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import train_test_split

import metaheur as mh
from metaheur_problems.classifiers.distinct_rows import distinct_rows
from metaheur_problems.ensemble import EGFNMClassifier, SubsetProblem, make_synthetic_ems
from metaheur_problems.ensemble.members import one_thread
from metaheur_problems.ensemble.training import tanh_net, trained

GENERATIONS = 200
SCHEMES = ("leave-best-out", "all-chromosomes")
POPULATIONS = (4, 8, 24, 32, 64, 128)


def show(title, table):
    text = table.to_string(float_format="{:.5f}".format, na_rep="")
    print(f"\n{title}\n{text}", flush=True)


def every_auc(scores, y):
    """The "binary-allocated" check: the AUC of each subset, at the number that its bits spell."""
    bits = np.arange(2 ** scores.shape[1])[:, None] >> np.arange(scores.shape[1]) & 1
    return np.append(0, SubsetProblem(scores, y).auc(bits[1:]))


def generations(aucs, seed, **options):
    """The best AUC in each generation of the paper's GA, from a random start."""
    bests, size = [], len(aucs).bit_length() - 1

    def look_up(genomes):
        found = aucs[genomes @ (1 << np.arange(size))]
        # Under leave-best-out, the best chromosome stays in the population without being scored.
        kept = bests[-1:] if options.get("mutation", SCHEMES[0]) == SCHEMES[0] else []
        bests.append(max([*kept, found.max()]))
        return found

    mh.maximize(
        look_up,
        mh.Binary(size),
        mh.optimizer("egfnm-ga", **options),
        vectorized=True,
        budget=10**6,
        callback=lambda result: len(bests) > GENERATIONS,
        seed=seed,
    )
    return np.array(bests)


def baselines(model, X, y, rng):
    """One net on all the training rows, and one on a random balanced draw of them."""
    train = np.delete(np.arange(len(y)), model.validation_rows_)
    rare, common = train[y[train] == 1], train[y[train] == 0]
    inputs = model.model_.apply(np.asarray, X, None)
    drawn = np.append(rare, rng.choice(common, len(rare), replace=False))
    with one_thread():
        return {
            name: trained(tanh_net(len(rows), rng), inputs[rows], y[rows], rng)
            for name, rows in (("unbalanced", train), ("random draw", drawn))
        }


def exhaustive_seconds(scores, y, most):
    seconds = {}
    for size in range(2, min(most, scores.shape[1]) + 1):
        problem = SubsetProblem(scores.iloc[:, :size], y)
        seconds[size] = mh.optimize(problem, "exhaustive", budget=2**size).seconds
    return pd.Series(seconds)


def draw_searches(aucs, runs, out):
    figure, panels = pyplot.subplots(3, 4, figsize=(13, 8), sharex=True, layout="constrained")
    for axes, name in zip(panels.flat, aucs, strict=False):
        for scheme in reversed(SCHEMES):
            axes.plot(runs[name, scheme], label=scheme, linewidth=1)
        axes.axhline(aucs[name].max(), linestyle=":", color="black", label="exhaustive optimum")
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.set_title(name)
    panels.flat[-1].axis("off")
    panels.flat[-1].legend(*panels.flat[0].get_legend_handles_labels(), loc="center")
    figure.supxlabel("Generation")
    figure.supylabel("Best validation AUC in the population")
    figure.savefig(out / "mutation-schemes.png")

    figure, axes = pyplot.subplots(layout="constrained")
    for population in POPULATIONS:
        curves = [generations(aucs["inter"], seed, population=population) for seed in range(10)]
        axes.plot(np.arange(GENERATIONS + 1), np.mean(curves, axis=0), label=str(population))
    axes.set(xlabel="Generation", ylabel="Best validation AUC, mean of 10 runs", xscale="symlog")
    axes.set(xlim=(0, GENERATIONS), title="The inter-cluster search")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.legend(title="Population")
    figure.savefig(out / "population-sizes.png")


def draw_cost(seconds, rows, out):
    figure, axes = pyplot.subplots(layout="constrained")
    axes.semilogy(seconds, "o-")
    axes.set(xlabel="Models", ylabel="Seconds", title=f"Exhaustive search on {rows:,} rows")
    figure.savefig(out / "exhaustive-cost.png")


def draw_roc(scores, y, out):
    figure, axes = pyplot.subplots(figsize=(5.4, 5), layout="constrained")
    for name, own in scores.items():
        false, true, _ = roc_curve(y, own)
        axes.plot(false, true, linewidth=1, label=f"{np.trapezoid(true, false):.4f}  {name}")
    axes.plot([0, 1], [0, 1], ":", color="0.6")
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    axes.legend(title="Held-out AUC", alignment="left")
    figure.savefig(out / "roc.png")


def check_searches(model, X, y, out):
    """Table 6 and the figures of the searches, all on the validation rows."""
    X, y, members = X.iloc[model.validation_rows_], y[model.validation_rows_], model.members_
    pools = {f"intra {count}": group.index for count, group in members.groupby("clusters")}
    pools["inter"] = champions(members)
    score = collapsed(model, X)
    found = Parallel(2, prefer="threads")(delayed(every_auc)(score(p), y) for p in pools.values())
    aucs = dict(zip(pools, found, strict=True))
    runs = {(n, s): generations(aucs[n], 0, mutation=s) for n in aucs for s in SCHEMES}
    table = pd.DataFrame({"exhaustive optimum": {name: own.max() for name, own in aucs.items()}})
    for (name, scheme), bests in runs.items():
        reached = np.flatnonzero(bests == aucs[name].max())
        table.loc[name, scheme] = str(reached[0]) if len(reached) else "never"
    draw_searches(aucs, runs, out)
    draw_cost(exhaustive_seconds(score(members.index[:11]), y, 11), len(y), out)
    return table


def champions(members):
    """The best net of each of the eight best numbers of clusters."""
    best = members.loc[members.groupby("clusters")["auc"].idxmax()]
    return best.nlargest(8, "auc").sort_values("clusters").index


def collapsed(model, X):
    """A function that gives some members' scores on `X`, and scores equal rows only once."""
    examples, places = distinct_rows(X.apply(lambda column: pd.factorize(column)[0]).to_numpy())
    return lambda names: model.member_scores(X.iloc[examples], list(names)).take(places)


def held_out(model, nets, X, y):
    """Tables 3 and 4, and the main methods' scores."""
    score, members, searches = collapsed(model, X), model.members_, model.searches_
    folds, intra = {}, {}
    for count, group in members.groupby("clusters"):
        problem = SubsetProblem(score(group.index), y)
        folds[count] = problem.auc(np.eye(len(group)))
        chosen = group.index.isin(searches.loc[f"intra {count}", "members"])
        alone = folds[count][group["auc"].argmax()]
        intra[count] = [alone, *problem.auc([chosen, np.ones(len(group))]), chosen.sum()]
    folds = pd.DataFrame(folds).rename(lambda fold: fold + 1).T
    main = {
        name: model.model_.apply(lambda each, net=net: net.predict_proba(each)[:, 1], X, 2)
        for name, net in nets.items()
    }
    subsets = {
        "best single net": [members["auc"].idxmax()],
        "best intra-cluster": searches.loc[searches.drop("inter")["auc"].idxmax(), "members"],
        "inter-cluster": searches.loc["inter", "members"],
        "all eight combined": champions(members),
    }
    main |= {name: score(names).mean(axis=1).to_numpy() for name, names in subsets.items()}
    titles = ["best single", "intra-cluster", "all combined", "nets chosen"]
    return (
        folds.join(folds.agg(["min", "max", "mean", "std"], axis=1)),
        pd.DataFrame.from_dict(intra, "index", columns=titles),
        main,
    )


def watch_memory(peaks):
    """Note the memory of this process and its workers together, twenty times a second."""
    while True:
        with suppress(psutil.Error):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            peaks.append(sum(each.memory_info().rss for each in family))
        time.sleep(0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--table", type=Path)
    arguments, begun = parser.parse_args(), time.perf_counter()
    threading.Thread(target=watch_memory, args=[peaks := []], daemon=True).start()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.table is None:
        X, y, risk = make_synthetic_ems(random_state=0)
        ranges = {"age": (0, 110)} | dict.fromkeys(X.columns[2:], (1, 180))
    else:
        X, risk, ranges = pd.read_csv(arguments.table), None, None
        y = X.pop("class").to_numpy()
    train, test = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)
    print(f"{'Synthetic calls' if risk is not None else arguments.table.name}: {len(y):,} rows")

    model = EGFNMClassifier(ranges=ranges, progress=True, random_state=0, n_jobs=2)
    model.fit(X.iloc[train], y[train])
    get_reusable_executor().shutdown()  # Idle workers would hold on to their memory.
    print(f"Fitted in {time.perf_counter() - begun:.0f} s. Filtered: {model.filter_.removed_}")
    nets = baselines(model, X.iloc[train], y[train], np.random.default_rng(0))
    reached = check_searches(model, X.iloc[train], y[train], arguments.out)
    folds, intra, scores = held_out(model, nets, X.iloc[test], y[test])
    if risk is not None:
        scores["true risk"] = risk[test]
    draw_roc(scores, y[test], arguments.out)

    combinations = model.filter_.table_
    kept = f"{combinations['kept'].sum()} of {len(combinations)} are kept"
    show(f"Table 2: the most frequent combinations ({kept})", combinations.head(10))
    show("Table 3: each net's held-out AUC, by clusters and fold", folds)
    show("Table 4: held-out AUC by clusters", intra)
    show(
        "Table 5: the best nets, with validation AUC", model.members_.loc[champions(model.members_)]
    )
    show("Table 6: the validation optimum, and the generation that reaches it", reached)
    show("Held-out AUC", pd.Series({k: roc_auc_score(y[test], v) for k, v in scores.items()}))
    print(f"\n{time.perf_counter() - begun:.0f} s, and at most {max(peaks) / 1e9:.2f} GB in all")


if __name__ == "__main__":
    main()
