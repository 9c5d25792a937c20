"""Synthetic emergency calls, shaped like the EGFNM paper's private data."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from metaheur.arrays import Floats, Integers
from metaheur.checks import integer
from metaheur_problems.classifiers.estimator_input import generator

PAPER_ROWS, PAPER_DEATHS = 3_129_733, 26_346


class SyntheticCalls(NamedTuple):
    """The calls `X`, whether each patient died (`y` is 1), and the true `risk` of that."""

    X: pd.DataFrame
    y: Integers
    risk: Floats


def make_synthetic_ems(
    rows: int = PAPER_ROWS, *, deaths: int | None = None, random_state: Any = None
) -> SyntheticCalls:
    """Invent ambulance calls: age, sex, and three times in whole minutes.

    The formula for the risk is made up, and says nothing about real patients. It ranks the rows
    with an AUC of about 0.73, which no model can beat but by chance.

    Args:
        rows: how many calls.
        deaths: exactly how many patients die. By default the paper's share, 0.84%.
        random_state: the seed.
    """
    rows = integer("rows", rows, 2, 10**8)
    usual = max(round(rows * PAPER_DEATHS / PAPER_ROWS), 1)
    deaths = integer("deaths", usual if deaths is None else deaths, 1, rows - 1)
    rng = generator(random_state)

    def minutes(median: float, spread: float) -> Integers:
        return rng.lognormal(np.log(median), spread, rows).round().clip(1, 180).astype(np.int16)

    age, male = (110 * rng.beta(2.2, 2.6, rows)).round().astype(np.int16), rng.random(rows) < 0.55
    response, scene, transport = minutes(6, 0.4), minutes(8, 0.5), minutes(6, 0.55)
    log_odds = (
        2.35 * expit((age - 66) / 10)
        + 0.35 * male * (age < 75)
        + 0.55 * np.log(response)
        + 1.2 * np.exp(-2 * np.log(scene / 14) ** 2)
        - 0.4 * np.log(transport)
    )
    risk = expit(log_odds + brentq(lambda b: expit(log_odds + b).sum() - deaths, -50, 50))
    # Under logistic noise, the rows above any fixed cut are drawn with exactly these odds.
    y = np.zeros(rows, dtype=np.int8)
    y[np.argpartition(-log_odds - rng.logistic(size=rows), deaths)[:deaths]] = 1
    columns = {
        "age": age,
        "sex": pd.Categorical.from_codes(male.astype(np.int8), pd.Index(["female", "male"])),
        "response_minutes": response,
        "scene_minutes": scene,
        "transport_minutes": transport,
    }
    return SyntheticCalls(pd.DataFrame(columns), y, risk)
