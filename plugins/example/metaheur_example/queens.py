"""The n-queens puzzle."""

import numpy as np

import metaheur as mh
from metaheur.arrays import Integers
from metaheur.checks import integer


class Queens:
    """Place one queen in each row and column, with as few pairs on a diagonal as possible.

    Args:
        size: the side of the board.
    """

    directions = (mh.Direction.MINIMIZE,)
    budget = 5000

    def __init__(self, size: int = 8) -> None:
        self.encoding = mh.Permutation(integer("size", size, 1, 500))

    def evaluate(self, candidates: Integers, context: mh.Context) -> mh.Evaluation:
        upper, lower = np.triu_indices(self.encoding.size, 1)
        attacks = np.abs(candidates[:, upper] - candidates[:, lower]) == lower - upper
        return mh.Evaluation(attacks.sum(axis=1))

    def describe(self, result: mh.Result) -> mh.Report:
        columns = result.x.tolist()
        board = [" ".join(".Q"[at == queen] for at in range(len(columns))) for queen in columns]
        text = "\n".join([f"{result.value:g} pairs attack each other:", *board])
        return mh.Report(text, {"columns": columns})
