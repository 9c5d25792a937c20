"""Tables whose columns have names and types: Parquet files and DataFrames."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metaheur_problems.tables import limits
from metaheur_problems.tables.files.grid import NA_CODES, Block, Cells, Grid, Text
from metaheur_problems.tables.names import tidy
from metaheur_problems.tables.series import as_column, as_frame

_DAMAGE = (pa.ArrowException, OSError, UnicodeError)


def parquet_grid(file: BinaryIO, source: str, whole: bool) -> Grid:
    """The rows of a Parquet file, which will be held in memory if `whole`."""
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        # Arrow restores a dictionary type only for text, but pandas notes its own categories.
        noted = (schema.pandas_metadata or {}).get("columns", ())
        categorical = {tidy(c["field_name"]) for c in noted if c["pandas_type"] == "categorical"}
    except (*_DAMAGE, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"cannot read {source} as Parquet: {error}") from None
    if whole:
        limits.within(rows, limits.MAX_ROWS, "rows", source)
        limits.within(rows * len(schema), limits.MAX_CELLS, "cells", source)

    def blocks() -> Iterator[Block]:
        done = 0
        try:
            step = limits.BLOCK_CELLS // (len(schema) + 8)
            for batch in parquet.iter_batches(step, use_threads=False):
                yield _block(batch.columns, done, len(batch))
                done += len(batch)
        except _DAMAGE as error:
            raise ValueError(f"cannot read {source} as Parquet: {error}") from None

    categorical |= {tidy(field.name) for field in schema if pa.types.is_dictionary(field.type)}
    return Grid(source, blocks(), names=list(map(tidy, schema.names)), categorical=categorical)


def frame_grid(table: pd.DataFrame) -> Grid:
    """The rows of a DataFrame."""
    frame = as_frame(table)
    columns = (as_column(each, NA_CODES) for _, each in frame.items())
    arrays = [each.text if isinstance(each, Cells) else pa.array(each) for each in columns]
    categorical = set(frame.select_dtypes("category").columns)
    arrays = [
        each.dictionary_encode() if name in categorical else each
        for name, each in zip(frame.columns, arrays, strict=True)
    ]
    blocks = iter([_block(arrays, 0, len(frame))])
    return Grid("the table", blocks, names=list(frame.columns), categorical=categorical)


def _block(arrays: Sequence[Any], done: int, rows: int) -> Block:
    typed = [
        pa.types.is_floating(each.type)
        or pa.types.is_decimal(each.type)
        or pa.types.is_dictionary(each.type)
        for each in arrays
    ]
    return Block(
        [_spelled(each) for each in arrays],
        np.arange(rows) + done + 1,
        np.full(rows, len(arrays)),
        np.repeat(np.array(typed, bool)[:, None], rows, axis=1),
    )


def _spelled(array: Any) -> Text:
    """Arrow writes the shortest digits that give the same float again."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_floating(array.type):
        array = array.cast(pa.float64())  # The shortest digits of a float32 are another float64.
        array = pc.if_else(pc.is_nan(array), None, array)
    try:
        text = array.cast(pa.string())
    except pa.ArrowException:  # Lists, records and raw bytes.
        text = pa.array([None if v is None else str(v) for v in array.to_pylist()], pa.string())
    return text.fill_null("")
