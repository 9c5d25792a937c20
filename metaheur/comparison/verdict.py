"""A study's conclusion in words. It states only what the tests show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from metaheur.comparison.records import Plan, RunKey, RunRecord
from metaheur.comparison.statistics import (
    FEWEST_SEEDS_TOGETHER,
    Ranking,
    fewest_problems,
    fewest_seeds,
)

_MOST_NAMED = 6
_MOST_ERRORS = 30


def verdict(
    plan: Plan,
    records: Mapping[RunKey, RunRecord],
    rankings: Mapping[str, Ranking],
    together: Ranking,
    general: Ranking,
) -> list[str]:
    """The answer, and then what qualifies it. `rankings` are those of the single problems."""
    planned = len(plan.problems) * len(plan.optimizers) * len(plan.seeds)
    failed = [key for key, record in records.items() if record.error is not None]
    if rankings:
        lines = _on_these_problems(plan, rankings, together)
    else:
        lines = ["No winner: there are no results to compare."]
    if len(rankings) > 1:
        lines += _on_single_problems(rankings, together)
        lines.append(in_general(general))
    if failed:
        names = _listed(list(dict.fromkeys(key.optimizer for key in failed)))
        lines.append(
            f"{len(failed):,} of {len(records):,} runs failed (of {names}), and rank last."
        )
    if infeasible := [key.problem for key, record in records.items() if record.violation > 0]:
        lines.append(
            f"{len(infeasible):,} runs (on {_listed(list(dict.fromkeys(infeasible)))}) found no "
            "feasible point, and rank by their violation."
        )
    if plan.outside:
        lines.append(
            f"The journal holds {plan.outside:,} more runs, of other problems, optimizers or "
            "seeds; name those too to compare them."
        )
    if len(records) < planned:
        lines.append(
            f"The study is unfinished: {len(records):,} of {planned:,} runs are done. Only seeds "
            "that every optimizer has finished are compared."
        )
    return lines


def failures(plan: Plan, records: Mapping[RunKey, RunRecord]) -> list[str]:
    """A line for each kind of failure."""
    kinds: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], str] = {}
    for key, record in records.items():
        if record.error is not None:
            kinds[key[:2]] += 1
            first.setdefault(key[:2], f"Seed {key.seed}: {record.error.splitlines()[-1][:300]}")
    lines = [
        f"{optimizer} on {problem}: {count} of {len(plan.seeds)} runs failed. "
        f"{first[problem, optimizer]}"
        for (problem, optimizer), count in kinds.items()
    ]
    if (more := len(lines) - _MOST_ERRORS) > 0:
        lines[_MOST_ERRORS:] = [f"And {more} more such pairs."]
    return lines


def in_general(general: Ranking) -> str:
    """The conclusion for problems in general, of which these are a sample."""
    count, problems = len(general.ranks), general.trials
    if problems < (fewest := fewest_problems(count, general.level)):
        return (
            f"{problems} problems are too few to tell {count} optimizers apart on problems in "
            f"general, which takes at least {fewest}."
        )
    if general.winner:
        return f"On problems like these in general, {general.winner} is ahead of every other."
    return "On problems like these in general, none is shown to beat all the others."


def _on_these_problems(plan: Plan, rankings: Mapping[str, Ranking], together: Ranking) -> list[str]:
    where = next(iter(rankings))
    if len(rankings) > 1:
        where = f"the {len(rankings)} problems taken together"
    if together.winner:
        lines = [f"{together.winner} is ahead of every other optimizer on {where}."]
    else:
        lines = [f"No winner: no optimizer is shown to beat all the others on {where}."]
        if together.differences:
            lines.append(f"None is shown to beat {_listed(together.leaders, 'or')}.")
    paired = any(plan.problems[problem].paired for problem in rankings)
    seeds, fewest = together.trials, fewest_seeds(len(plan.optimizers), plan.alpha, paired)
    if seeds < fewest:
        needed = f"One problem takes at least {fewest} seeds"
        if len(rankings) > 1 and seeds < FEWEST_SEEDS_TOGETHER:
            needed += f" and several together {FEWEST_SEEDS_TOGETHER}"
        lines.append(f"{needed}, and this study has {seeds}.")
    return lines


def _on_single_problems(rankings: Mapping[str, Ranking], together: Ranking) -> list[str]:
    """Where the winner loses or, with no winner, who wins where."""
    if best := together.winner:
        lost = {
            name: [
                problem for problem, each in rankings.items() if (name, best) in each.differences
            ]
            for name in together.ranks
        }
        return [f"{name} beats it on {_listed(where)}." for name, where in lost.items() if where]
    won = {
        name: where
        for name in together.ranks
        if (where := [problem for problem, each in rankings.items() if each.winner == name])
    }
    # To name one optimizer on this evidence alone would give chance a second try at a winner.
    if len(won) == 1 and not together.differences:
        return []
    return [f"{name} is ahead of every other on {_listed(where)}." for name, where in won.items()]


def _listed(names: Sequence[str], last: str = "and") -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else names[0]
