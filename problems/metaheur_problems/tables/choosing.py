"""Which of a file's columns are learnt from, and their values."""

from collections.abc import Collection
from typing import Any

from metaheur_problems.tables import kinds
from metaheur_problems.tables.categories import as_categories
from metaheur_problems.tables.files.grid import Cells, Grid
from metaheur_problems.tables.numerals import Numerals, StrayCellError
from metaheur_problems.tables.reading import option


def unnamed_columns(grid: Grid, cells: list[Cells], settled: Collection[str]) -> dict[str, str]:
    """pandas and R write row names in a first column with no name, and people write remarks."""
    unnamed = {grid.name(place) for place, name in enumerate(grid.names) if not name}
    found = [each for each in cells if grid.headed and each.name in unnamed - set(settled)]
    for each in found:
        if each.name != "column 1" and 2 * each.text.null_count < len(each.text):
            raise ValueError(
                f"{each.name} of {grid.source} has no name; name it, or give "
                f"{option('ignore', each.name.split()[-1])} or --keep"
            )
    return {each.name: "has no name" for each in found}


def chosen_columns(
    columns: list[Cells], numerals: Numerals, categorical: set[str], kept: set[str], grid: Grid
) -> tuple[dict[str, Any], dict[str, str]]:
    """The columns to learn from, and why the others are not."""
    unfit = {
        c.name: why
        for c in columns
        if c.name not in kept | categorical and (why := kinds.why_not_cells(c))
    }
    columns = [each for each in columns if each.name not in unfit]
    numeric = [
        c for c in columns if c.name not in categorical | grid.categorical and kinds.is_numeric(c)
    ]
    try:
        numbers = dict(zip((c.name for c in numeric), numerals.read(numeric), strict=True))
    except StrayCellError as error:
        raise ValueError(
            f"{error}; for the whole column, there are --categories and --ignore"
        ) from None
    values: dict[str, Any] = {}
    for each in columns:
        found = numbers.get(each.name)
        why = kinds.why_not_text(each) if found is None else kinds.why_not_numbers(each, found)
        if why and each.name not in kept | categorical:
            unfit[each.name] = why
        else:
            values[each.name] = (
                as_categories(each, each.name in kept, grid.notes) if found is None else found
            )
            if found is not None and each.name not in kept and kinds.always_rises(found):
                grid.notes.append(
                    f"{each.name!r} rises with every row; if it is an identifier, give "
                    f"{option('ignore', 'NAME')}."
                )
    return values, unfit
