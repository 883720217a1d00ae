"""Learning one model from a frame of any size."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from sklearn.base import clone

from glassbox._estimator import Estimator, listed
from glassbox._predictors import Classifier, Incremental
from glassbox.results import Note, warn
from glassbox.spark import _batches, _shards

SAMPLE_ROWS = 256_000
SAMPLE_CELLS = 50_000_000
SHARD_CELLS = 1_000_000
"""The JVM copies a shard several times on its way to Python, and by default has only 1 GB."""
STREAM_ROWS = 100_000
HEAD_ROWS = 10_000
MAX_CLASSES = 1000


def fit(
    estimator: Estimator,
    df: DataFrame,
    target: str | None = None,
    *,
    sample: int | None = None,
    shard_rows: int | None = None,
) -> Any:
    """Learn from a frame of any size, and give a fitted copy of the estimator.

    A frame of at most `sample` rows (256,000) gives the model that one machine would. Of a larger
    one, a stream learns every row, in order; any other model learns from a sample of that size,
    which is drawn on the cluster. A case base then keeps all rows as `ShardedCases`, in shards of
    at most `shard_rows` (a million cells).
    """
    _batches.check_columns(df, listed(target))
    model, width = clone(estimator), len(df.columns)
    sample = min(SAMPLE_ROWS, SAMPLE_CELLS // width) if sample is None else sample
    most_unsharded = sample if shard_rows is None else min(sample, shard_rows)
    if most_unsharded < 1:
        raise ValueError("`sample` and `shard_rows` must be at least 1")
    rows, is_cases = df.count(), model._method == "cbr"
    is_sharded = is_cases and rows > most_unsharded
    if is_sharded and model.variant not in (None, "cbr"):
        raise ValueError(f'`variant="{model.variant}"` is not exact, so it cannot have shards')
    if rows <= sample:
        model.fit(df.toArrow(), target)
    elif isinstance(model, Incremental) and not is_cases and model.variant != "c45":
        _follow(model, df, target)
    else:
        _fit_sample(model, df, target, sample / rows)
    if is_sharded:
        return _shards.shard(model, df, rows, shard_rows or SHARD_CELLS // width)
    return model


def _follow(model: Incremental, df: DataFrame, target: str | None) -> None:
    """The driver holds one partition at a time."""
    lines = _batches.in_blocks(df, STREAM_ROWS).toLocalIterator()
    batches = (batch for line in lines for batch in _batches.unpacked(line.block).to_batches())
    for table in _batches.blocks(batches, STREAM_ROWS):
        model.partial_fit(table, target)


def _fit_sample(model: Estimator, df: DataFrame, target: str | None, share: float) -> None:
    # With a small seed, Spark would repeat the draws of the frame's own `rand` or `randomSplit`.
    seed = int(np.random.default_rng(model._seed()).integers(2**31))
    rows = df.sample(fraction=share, seed=seed).toArrow()
    if isinstance(model, Classifier) and target is not None:
        # A class that the sample lacks could never be answered.
        each = df.dropDuplicates([target]).limit(MAX_CLASSES + 2).toArrow()
        drawn = set(rows[target].unique().to_pylist())
        is_new = [label not in drawn for label in each[target].to_pylist()]
        rows = pa.concat_tables([rows, each.filter(is_new)], promote_options="default")
    # In a sample, a count of the rows no longer looks like one.
    try:
        counts = model._lesson(df.limit(HEAD_ROWS).toArrow(), target, None).table.row_numbers()
    except ValueError:
        counts = []
    lesson = model._lesson(rows, target, None)
    if counts := [name for name in counts if name not in lesson.table.row_numbers()]:
        lesson = model._lesson(rows.drop_columns(counts), target, None)
    is_ample = model._method in ("cbr", "granular", "bn")
    drawn_note = f"it learned from a sample of {rows.num_rows} rows; `sample=` changes that"
    lesson.notes.append(Note(drawn_note, remedies=("sample",), matters=not is_ample))
    for name in counts:
        lesson.notes.append(Note(f"column `{name}` is left out: it holds row numbers", name))
    warn(model._learn(lesson))
