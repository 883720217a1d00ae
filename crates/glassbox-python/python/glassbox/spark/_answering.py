"""Predicting and scoring on the executors."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, functions

from glassbox import _core
from glassbox._estimator import Estimator
from glassbox.results import Summary, summary_of
from glassbox.spark import _batches, _each, _shards
from glassbox.spark._shards import ShardedCases

ANSWERS = "glassbox answers"


def predict(
    model: Estimator | ShardedCases | DataFrame, df: DataFrame, *, explain: bool = False
) -> DataFrame:
    """The frame with the columns of `model.answers` after its own.

    `model` is a fitted estimator, a sharded case base, or a table of models from `fit_each`. With
    those last two the rows come in another order, and a key that has no model gets gaps.
    """
    if isinstance(model, DataFrame):
        return _each.predict(model, df, explain)
    if isinstance(model, ShardedCases):
        if explain:
            raise ValueError("`explain=` does not apply to shards; `model.learned` has the sample")
        return _shards.predict(model, df)
    names = _batches.inputs(model, df)
    schema, shared = _batches.answer_schema(model, names, explain), _batches.broadcast(model, df)

    def answer(*columns: pa.Array) -> pa.Array:
        answered = _batches.answers(shared.value, pa.table(list(columns), names), explain)
        return answered.cast(schema).to_struct_array().combine_chunks()

    # Unlike with `mapInArrow`, only the model's inputs go to Python, and only answers come back.
    udf = functions.arrow_udf(answer, _batches.spark_schema(df, schema))
    both = df.withColumn(ANSWERS, udf(*map(_batches.column, names)))
    given = zip(df.columns, _batches.given_names(df, schema), strict=True)
    kept = [_batches.column(name).alias(new) for name, new in given]
    return both.select(*kept, functions.col(f"`{ANSWERS}`.*"))


def score(model: Estimator | ShardedCases, df: DataFrame, target: str | None = None) -> Summary:
    """The figures of `model.quality` on a frame, merged from those of its partitions.

    `target` is the column of true values, if it is not named as it was in fitting.
    """
    if isinstance(model, DataFrame):
        raise TypeError(
            "`score` takes one model; for a table of them, aggregate what `predict` gives"
        )
    estimator = model.learned if isinstance(model, ShardedCases) else model
    if estimator._method in ("fcm", "gmm"):
        raise ValueError("a clustering has no score that merges; aggregate what `predict` gives")
    names = _batches.inputs(estimator, df)
    if (target := target or estimator._model.target) is not None:
        _batches.check_columns(df, [target])
        names = [name for name in names if name != target]
    _batches.answer_schema(estimator, names)
    df = df.select(*map(_batches.column, names if target is None else [*names, target]))
    shared = _batches.broadcast(estimator, df)

    def score_of(rows: pa.Table, candidates: bytes | None = None) -> bytes:
        own, y = shared.value, None if target is None else rows[target]
        frame, _ = own._labelled(own._data(rows.select(names)), y)
        return _core.score_part(own._model, frame, candidates)

    def score_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        parts = (score_of(rows) for rows in _batches.blocks(batches, 100_000))
        if (total := functools.reduce(_merged, parts, None)) is not None:
            yield _batches.one_row(score=total)

    if isinstance(model, ShardedCases):
        found = model._candidates(df)
        parts = found.map(lambda one: score_of(_batches.unpacked(one[0] or b""), one[1]))
    else:
        lines = df.mapInArrow(score_partition, "score binary")
        parts = lines.rdd.map(lambda line: bytes(line.score))
    return summary_of(_core.score_summary(parts.treeAggregate(None, _merged, _merged)))


def _merged(one: bytes | None, other: bytes | None) -> bytes | None:
    return _core.merge_scores(one, other) if one and other else one or other
