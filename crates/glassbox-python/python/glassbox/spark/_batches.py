"""Arrow's batches, and a model's answers to one."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import StructField, StructType

from glassbox._estimator import Estimator
from glassbox._frames import frame_of
from glassbox._predictors import Classifier

TYPES = {"extrapolated": pa.bool_(), "explanation": pa.string(), "cluster": pa.int64()}
"""Of the answers that are neither classes nor floats."""


def column(name: str) -> Column:
    """The column of exactly this name, which may hold a dot."""
    return functions.col("`" + name.replace("`", "``") + "`")


def check_columns(df: DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if name not in df.columns:
            raise ValueError(f"there is no column `{name}`; the columns are {df.columns}")


def broadcast(estimator: Estimator, df: DataFrame) -> Any:
    """Each worker gets it once, and keeps it open."""
    silent = copy.copy(estimator)
    silent.progress = False
    return df.sparkSession.sparkContext.broadcast(silent)


def inputs(estimator: Estimator, df: DataFrame) -> list[str]:
    """The columns that need to leave the JVM: all, if the model goes by position."""
    model = estimator._fitted()
    read = [name for name in df.columns if model.input_of(name)]
    return read if estimator._has_names and len(read) >= len(model.inputs) else list(df.columns)


def answers(
    estimator: Estimator, rows: pa.Table, explain: bool = False, candidates: bytes | None = None
) -> pa.Table:
    """Without warnings, which nobody would see on an executor: the columns tell as much."""
    frame = estimator._frame(estimator._data(rows))
    table, _ = estimator._model.answers(frame, explain, candidates=candidates)
    return frame_of(estimator._arrays(table), "pyarrow")


def answer_schema(estimator: Estimator, names: Sequence[str], explain: bool = False) -> pa.Schema:
    """Found from a row of gaps, so that a missing column is an error on the driver."""
    gaps = pa.table([pa.nulls(1)] * len(names), list(names))
    is_classifier = isinstance(estimator, Classifier) and len(estimator.classes_)
    classes = pa.array(estimator.classes_).type if is_classifier else None
    return schema_of(answers(estimator, gaps, explain).column_names, classes)


def schema_of(names: Iterable[str], classes: pa.DataType | None) -> pa.Schema:
    types = TYPES if classes is None else TYPES | {"prediction": classes}
    return pa.schema([(name, types.get(name, pa.float64())) for name in names])


def spark_schema(df: DataFrame, schema: pa.Schema) -> StructType:
    """Spark's own converters of schemas are private, and change between its releases."""
    return df.sparkSession.createDataFrame(schema.empty_table()).schema


def arrow_schema(df: DataFrame, schema: StructType) -> pa.Schema:
    return df.sparkSession.createDataFrame([], schema).limit(0).toArrow().schema


def given_names(df: DataFrame, schema: pa.Schema) -> list[str]:
    """The frame's names. One that would pass for an answer gains `_given`."""
    answered = {name.lower() for name in schema.names}
    taken, names = answered | {name.lower() for name in df.columns}, []
    for name in df.columns:
        if name.lower() in answered:
            while name.lower() in taken:
                name += "_given"
        names.append(name)
    return names


def whole_schema(df: DataFrame, schema: pa.Schema) -> StructType:
    """The frame's columns, and then the answers."""
    given = zip(given_names(df, schema), df.schema, strict=True)
    fields = [StructField(name, field.dataType) for name, field in given]
    return StructType(fields + spark_schema(df, schema).fields)


def beside(rows: pa.Table, more: pa.Table, schema: pa.Schema) -> pa.Table:
    """Spark gives times in the session's zone, and takes them back only in UTC."""
    return pa.table([*rows.columns, *more.columns], schema.names).cast(schema)


def blocks(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """The same rows, so many at a time."""
    held: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        while batch.num_rows:
            held.append(batch.slice(0, rows - count))
            batch, count = batch.slice(held[-1].num_rows), count + held[-1].num_rows
            if count == rows:
                yield pa.Table.from_batches(held)
                held, count = [], 0
    if held:
        yield pa.Table.from_batches(held)


def packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue().to_pybytes())


def unpacked(block: bytes) -> pa.Table:
    return pa.ipc.open_stream(block).read_all()


def one_row(**cells: Any) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([cells])


def in_blocks(df: DataFrame, rows: int) -> DataFrame:
    """A frame whose every row is a `block` of at most so many of these rows."""

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (one_row(block=packed(table)) for table in blocks(batches, rows))

    return df.mapInArrow(pack, "block binary")
