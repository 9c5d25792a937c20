"""Finding the tasks that an optimizer accepts, so that its checks are not spent on refusals."""

import itertools
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from hypothesis import strategies as st

from metaheur import registry
from metaheur.encodings import Binary, Categorical, Encoding, Integer, Permutation, Real, Space
from metaheur.encodings.interface import check_encoding
from metaheur.interfaces.optimizer import Optimizer
from metaheur.testing import strategies
from metaheur.testing.promises import (
    Fault,
    Refusal,
    for_all,
)
from metaheur.testing.trials import Trial

_EXAMPLES = 10
_BUDGET = 250  # Enough for a third generation of a hundred.

_MIXED = Space(
    rate=Real(1e-6, 1, size=3, log=True),
    kind=Categorical(list("abc"), 3),
    inner=Space(count=Integer(0, 99, 3), on=Binary(3)),
)
# For each kind: one large enough to tell a search from chance, and a strategy for others.
_KINDS: dict[Encoding, st.SearchStrategy[Encoding]] = {
    Binary(40): strategies.binaries(),
    Real(-5, 5, 8): strategies.reals(),
    Integer(-30, 30, 8): strategies.integers(),
    Categorical(list("abcd"), 16): strategies.categoricals(),
    Permutation(15): strategies.permutations(),
    _MIXED: strategies.spaces(),
}


class Subject:
    """An optimizer, and the kinds of task that it accepts."""

    def __init__(self, optimizer: str | Optimizer, encodings: Iterable[Encoding] | None) -> None:
        self._given = optimizer
        self.own_encodings = encodings is not None
        self._encodings = [check_encoding("each encoding", each) for each in encodings or _KINDS]

    @cached_property
    def optimizer(self) -> Optimizer:
        return registry.optimizer(self._given)

    @cached_property
    def accepted(self) -> list[Trial]:
        """For each encoding, the tasks that are not refused, the simplest first."""
        accepted, reasons = [], []
        for encoding, shape in itertools.product(self._encodings, [(1, 0), (2, 0), (1, 1), (3, 2)]):
            trial = Trial(encoding, *shape, budget=_BUDGET)
            try:
                trial.run(self.optimizer, good_enough=np.inf)
            except Refusal as refusal:
                reasons.append(refusal)
            except Exception:  # The check that meets it again reports it, with a small case.
                accepted.append(trial)
            else:
                accepted.append(trial)
        if not accepted:
            raise Fault(
                f"it refused every task, so nothing was checked. It said: {reasons[0]}\n"
                "If it is for an encoding of your own, pass that in `encodings`."
            )
        return accepted

    @property
    def each_encoding(self) -> list[Trial]:
        """The simplest accepted task on each encoding."""
        return self._first_of_each(lambda trial: id(trial.encoding))

    @property
    def each_shape(self) -> list[Trial]:
        """One accepted task for each number of objectives and constraints."""
        return self._first_of_each(lambda trial: (trial.objectives, trial.constraints))

    def for_all(self, test: Callable[[Trial], None], fixed: list[Trial], **drawn: Any) -> None:
        """Try `test` on the `fixed` trials, and on small variations of the accepted ones."""
        fields = {"budget": st.integers(1, 120), "starts": st.integers(0, 2)} | drawn

        def vary(trial: Trial) -> st.SearchStrategy[Trial]:
            encoding = _KINDS.get(trial.encoding) if not self.own_encodings else None
            more = {} if encoding is None else {"encoding": encoding}
            return st.builds(trial._replace, seed=st.integers(0, 99), **more, **fields)

        for_all(test, st.sampled_from(self.accepted).flatmap(vary), _EXAMPLES, fixed)

    def _first_of_each(self, key: Callable[[Trial], object]) -> list[Trial]:
        return list({key(trial): trial for trial in reversed(self.accepted)}.values())[::-1]
