"""A study's answer in words, claiming no more than its tests show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from metaheur.comparison.cells import Cell, Key, Plan
from metaheur.comparison.statistics import Ranking, fewest_trials

_MOST_NAMED = 6
_MOST_ERRORS = 30


def winner(rankings: Mapping[str, Ranking], overall: Ranking) -> str | None:
    """The optimizer that beats every other, across the problems or on each of them."""
    each = {ranking.winner for ranking in rankings.values()}
    return overall.winner or (each.pop() if len(each) == 1 else None)


def verdict(
    plan: Plan, cells: Mapping[Key, Cell], rankings: Mapping[str, Ranking], overall: Ranking
) -> list[str]:
    """The answer, and then what qualifies it."""
    planned = len(plan.problems) * len(plan.optimizers) * len(plan.seeds)
    failed = [key for key, cell in cells.items() if cell.error is not None]
    if not rankings:
        lines = ["No winner: there are no results to compare."]
    elif best := winner(rankings, overall):
        where = f"each of the {len(rankings)} problems"
        if overall.winner:
            where = f"the {len(rankings)} problems taken together"
        if len(rankings) == 1:
            where = next(iter(rankings))
        lines = [f"{best} is ahead of every other optimizer on {where}."]
        if not overall.winner:
            lines += _too_few_problems(plan, rankings)
    else:
        lines = _no_winner(plan, rankings, overall)
    if failed:
        names = _listed(list(dict.fromkeys(key.optimizer for key in failed)))
        lines.append(f"{len(failed):,} of {len(cells):,} runs failed (of {names}), and rank last.")
    if infeasible := [key.problem for key, cell in cells.items() if cell.violation > 0]:
        lines.append(
            f"{len(infeasible):,} runs (on {_listed(list(dict.fromkeys(infeasible)))}) found no "
            "feasible point, and rank by their violation."
        )
    if plan.outside:
        lines.append(
            f"The journal holds {plan.outside:,} more runs, of other problems, optimizers or "
            "seeds; name those too to compare them."
        )
    if len(cells) < planned:
        lines.append(
            f"The study is unfinished: {len(cells):,} of {planned:,} runs are done. Only seeds "
            "that every optimizer has finished are compared."
        )
    return lines


def failures(plan: Plan, cells: Mapping[Key, Cell]) -> list[str]:
    """A line for each kind of failure."""
    kinds: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], str] = {}
    for key, cell in cells.items():
        if cell.error is not None:
            kinds[key[:2]] += 1
            first.setdefault(key[:2], f"Seed {key.seed}: {cell.error.splitlines()[-1][:300]}")
    lines = [
        f"{optimizer} on {problem}: {count} of {len(plan.seeds)} runs failed. "
        f"{first[problem, optimizer]}"
        for (problem, optimizer), count in kinds.items()
    ]
    more = len(lines) - _MOST_ERRORS
    return lines[:_MOST_ERRORS] + [f"And {more} more such pairs."] * (more > 0)


def _no_winner(plan: Plan, rankings: Mapping[str, Ranking], overall: Ranking) -> list[str]:
    several, count = len(rankings) > 1, len(plan.optimizers)
    lines = [f"No {'overall ' * several}winner: no optimizer is shown to beat all the others."]
    fewest = fewest_trials(count, plan.alpha)
    if len(overall.leaders) < count:
        lines.append(f"None is shown to beat {_listed(overall.leaders, 'or')}.")
    elif several:
        lines += _too_few_problems(plan, rankings)
    if (seeds := max(each.trials for each in rankings.values())) < fewest:
        lines.append(f"One problem takes at least {fewest} seeds, and this study has {seeds}.")
    for name in overall.ranks if several else ():
        if won := [problem for problem, each in rankings.items() if each.winner == name]:
            lines.append(f"{name} is ahead of every other on {_listed(won)}.")
    return lines


def _too_few_problems(plan: Plan, rankings: Mapping[str, Ranking]) -> list[str]:
    count = len(plan.optimizers)
    fewest = fewest_trials(count, plan.alpha)
    said = f"{len(rankings)} problems are too few to tell {count} optimizers apart in general"
    return [f"{said}, which takes at least {fewest}."] * (len(rankings) < fewest)


def _listed(names: Sequence[str], last: str = "and") -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]
