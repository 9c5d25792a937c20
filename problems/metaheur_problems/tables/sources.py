"""Where a table comes from: a file, a set bundled with scikit-learn, or a DataFrame."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from metaheur.checks import brief, suggestion
from metaheur_problems.tables.files.columnar import frame_grid
from metaheur_problems.tables.files.formats import opened
from metaheur_problems.tables.files.grid import Grid
from metaheur_problems.tables.reading import Reading

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame

BUNDLED = ("breast_cancer", "digits", "iris", "wine")


@contextmanager
def open_table(
    data: Data | None,
    reading: Reading,
    expected: list[str],
    *,
    whole: bool,
    likely_encoding: str | None = None,
    categories: Collection[str] = (),
) -> Iterator[Grid]:
    """The rows of `data`. For a file, the other arguments are those of `opened`."""
    if data is None:
        raise ValueError(f"this problem needs data: a file, or one of {', '.join(BUNDLED)}")
    if isinstance(data, pd.DataFrame):
        yield frame_grid(data)
    elif not isinstance(data, str | os.PathLike):
        raise TypeError(f"data must be a path, a name or a DataFrame, not {brief(data)}")
    elif data in BUNDLED and not Path(data).is_file():
        grid = frame_grid(_bundled(str(data)))
        grid.target = "class"
        yield grid
    elif data != "-" and not Path(data).expanduser().exists():
        hint = suggestion(Path(data).stem, BUNDLED)
        raise ValueError(f"there is no file or bundled set {str(data)!r}; {hint}")
    else:
        with opened(
            data,
            reading,
            expected,
            whole=whole,
            likely_encoding=likely_encoding,
            categories=categories,
        ) as grid:
            yield grid


def _bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    frame: pd.DataFrame = bunch.data.assign(**{"class": bunch.target_names[bunch.target]})
    return frame
