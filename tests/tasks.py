"""A task for any optimizer."""

import metaheur as mh
from simulations import BOX, pair


def task_for(optimizer):
    """An encoding and a number of objectives that the optimizer accepts."""
    for encoding in (BOX, mh.Binary(12), mh.Permutation(8)):
        for n in (1, 2):
            try:
                mh.minimize(lambda x, n=n: pair(x)[:n], encoding, optimizer, objectives=n, budget=1)
            except ValueError:
                continue
            return encoding, n
    raise AssertionError(f"{optimizer} accepts no task")
