"""A case base whose cases stay on the executors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import RDD, StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession, functions

from glassbox import _core
from glassbox._estimator import Estimator
from glassbox._loading import load
from glassbox.spark import _batches

BLOCK_CELLS = 1_000_000
"""A block of queries has at most so many inputs, so it is answered in one chunk; and about as many
neighbours in each shard, at 32 bytes each."""
SHARDS_PER_PARTITION = 1 << 10
LEARNED = -1
"""In saved shards, the number of the model that was learned from the sample."""

Found = tuple[bytes | None, bytes]
"""A block of rows, which only the first shard passes on, and their candidates."""


class ShardedCases:
    """A case base that `predict` and `score` take, whose cases are in shards on the executors.

    Attributes
    ----------
    learned : CbrClassifier or CbrRegressor
        The model of the sample, whose weights, curves and votes all shards have.
    shards : DataFrame
        Each shard's `number`, and its `model` as the bytes of a model file.
    """

    def __init__(self, learned: Estimator, shards: DataFrame) -> None:
        self.learned, self.shards = learned, shards

    def __repr__(self) -> str:
        return f"ShardedCases({self.learned!r})"

    def save(self, path: str) -> None:
        """Write a new folder of Parquet files, wherever Spark can."""
        learned = [(LEARNED, self.learned._model.to_bytes())]
        first = self.shards.sparkSession.createDataFrame(learned, self.shards.schema)
        first.union(self.shards).write.partitionBy("number").parquet(path)

    @classmethod
    def load(cls, session: SparkSession, path: str) -> ShardedCases:
        """Open such a folder. The classes' type is found as `glassbox.load` finds it."""
        saved = session.read.schema("model binary, number long").parquet(path)
        learned = saved.where(saved.number == LEARNED).collect()[0].model
        return cls(load(learned), saved.where(saved.number != LEARNED).select("number", "model"))

    def _candidates(self, df: DataFrame) -> RDD[Found]:
        """Blocks of a frame's rows, each with its nearest cases in all shards."""
        outline = self.learned.describe()
        rows = max(1, BLOCK_CELLS // max(outline["neighbours"], len(outline["weights"])))
        blocks = _batches.in_blocks(df, rows).withColumn(
            "id", functions.monotonically_increasing_id()
        )
        # Every shard must meet the same blocks, which a frame that is computed anew need not give.
        blocks = blocks.localCheckpoint()
        first = self.shards.agg(functions.min("number")).collect()[0][0]
        shared = _batches.broadcast(self.learned, df)

        def search(pairs: Iterable[tuple[Any, Any]]) -> Iterator[tuple[int, Found]]:
            learned, number, model = shared.value, None, shared.value._model
            for shard, (block, id) in pairs:
                if shard.number != number:
                    number, model = shard.number, _core.Model(bytes(shard.model))
                frame = learned._frame(learned._data(_batches.unpacked(block)))
                found = _core.candidates(model, shard.number, frame)
                yield id, (bytes(block) if number == first else None, found)

        def merge(one: Found, other: Found) -> Found:
            return one[0] or other[0], _core.merge_candidates(one[1], other[1])

        found = self.shards.rdd.cartesian(blocks.rdd).mapPartitions(search)
        return found.reduceByKey(merge, max(1, blocks.rdd.getNumPartitions())).values()


def shard(learned: Estimator, df: DataFrame, rows: int, shard_rows: int) -> ShardedCases:
    """Give all the rows of a frame, of which there are so many, to a model of its sample."""
    target, shared = learned._model.target or "", _batches.broadcast(learned, df)

    def index(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task, own = TaskContext.get(), shared.value
        first = task.partitionId() * SHARDS_PER_PARTITION if task else 0
        for number, table in enumerate(_batches.blocks(batches, shard_rows), first):
            model = _core.with_cases(own._model, own._labelled(own._data(table), None)[0])
            yield _batches.one_row(number=number, model=model.to_bytes())

    cases = df.select(*map(_batches.column, [*_batches.inputs(learned, df), target]))
    # Every query visits every shard, so they should be few and full.
    cases = cases.dropna(subset=[f"`{target}`"]).coalesce(math.ceil(rows / shard_rows))
    shards = cases.mapInArrow(index, "number long, model binary").persist(StorageLevel.DISK_ONLY)
    shards.count()
    return ShardedCases(learned, shards)


def predict(cases: ShardedCases, df: DataFrame) -> DataFrame:
    schema = _batches.answer_schema(cases.learned, _batches.inputs(cases.learned, df))
    whole, shared = _batches.whole_schema(df, schema), _batches.broadcast(cases.learned, df)
    wanted = _batches.arrow_schema(df, whole)

    def answer(found: Found) -> tuple[bytes]:
        rows = _batches.unpacked(found[0] or b"")
        answered = _batches.answers(shared.value, rows, candidates=found[1])
        return (_batches.packed(_batches.beside(rows, answered, wanted)),)

    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for block in batch["block"]:
                yield from _batches.unpacked(block.as_buffer()).to_batches()

    answered = df.sparkSession.createDataFrame(cases._candidates(df).map(answer), "block binary")
    return answered.mapInArrow(unpack, whole)
