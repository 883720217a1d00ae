"""A model for each key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import ArrayType, StructField, StructType
from sklearn.base import clone

from glassbox._estimator import Estimator, listed
from glassbox._frames import Data
from glassbox._loading import load
from glassbox._predictors import Classifier
from glassbox.spark import _batches

FIELDS = "model binary, rows long, notes array<string>, error string, answers array<string>"
OWN_COLUMNS = ("model", "rows", "notes", "error", "answers", "classes")
ORDER = "glassbox order"


def fit_each(
    estimator: Estimator, df: DataFrame, target: str | None, by: str | Sequence[str]
) -> DataFrame:
    """Learn a model for each value of the columns `by`, from its rows in the frame's order.

    The result is a cached table, which `predict` takes. Beside the keys it has:

    - `model`: the bytes of a model file, which `glassbox.load` opens;
    - `rows`, `notes`, and the `error` of a key whose rows gave no model;
    - `answers` and `classes`: the columns that the model writes, and a classifier's classes.

    One key's rows must fit in an executor's memory.
    """
    keys, template = listed(by), clone(estimator).set_params(progress=False)
    _batches.check_columns(df, [*keys, *listed(target)])
    if clash := [key for key in keys if key.lower() in OWN_COLUMNS]:
        raise ValueError(f"the table of models has a column `{clash[0]}`; rename that key")
    # A bad option is an error here, and not one for each key.
    template._learner(Data({name: [] for name in df.columns if name not in keys}), target or "")
    fields = [StructField(key, df.schema[key].dataType) for key in keys]
    fields += df.sparkSession.createDataFrame([], FIELDS).schema.fields
    if isinstance(template, Classifier) and target is not None:
        fields.append(StructField("classes", ArrayType(df.schema[target].dataType)))
    whole = _batches.arrow_schema(df, StructType(fields))
    own = pa.schema(list(whole)[len(keys) :])

    def learn(table: pa.Table) -> pa.Table:
        rows = table.sort_by(ORDER).drop_columns([ORDER, *keys])
        cells = {"rows": rows.num_rows} | _learned(clone(template), rows, target)
        line = pa.Table.from_pylist([cells], own)
        return _batches.beside(table.select(keys).slice(0, 1), line, whole)

    ordered = df.withColumn(ORDER, functions.monotonically_increasing_id())
    groups = ordered.groupBy(*map(_batches.column, keys))
    return groups.applyInArrow(learn, StructType(fields)).cache()


def _learned(estimator: Estimator, rows: pa.Table, target: str | None) -> dict[str, Any]:
    try:
        notes = estimator._learn(estimator._lesson(rows, target, None))
    except ValueError as error:
        return {"error": str(error)}
    return {
        "model": estimator._model.to_bytes(),
        "notes": [note.text for note in notes],
        "answers": _batches.answers(estimator, rows.slice(0, 0)).column_names,
        "classes": estimator._by_code if isinstance(estimator, Classifier) else None,
    }


def predict(models: DataFrame, df: DataFrame, explain: bool) -> DataFrame:
    _batches.check_columns(models, ["model", "answers"])
    keys = [name for name in models.columns if name not in OWN_COLUMNS]
    _batches.check_columns(df, keys)
    schema = _answer_schema(models, explain)
    whole = _batches.whole_schema(df, schema)
    wanted = _batches.arrow_schema(df, whole)

    def answer(rows: pa.Table, lines: pa.Table) -> pa.Table:
        if lines.num_rows > 1:
            raise ValueError(f"there are several models for {lines.select(keys).to_pylist()[0]}")
        line = lines.to_pylist()[0] if lines.num_rows and rows.num_rows else {"model": None}
        return _batches.beside(rows, _answers(line, rows, schema), wanted)

    # Casts also tell these keys from those of a frame that the models were fitted on.
    alike = [_batches.column(key).cast(df.schema[key].dataType).alias(key) for key in keys]
    models = models.select(
        *alike, *(name for name in ("model", "classes") if name in models.columns)
    )
    left, right = (frame.groupBy(*map(_batches.column, keys)) for frame in (df, models))
    return left.cogroup(right).applyInArrow(answer, whole)


def _answer_schema(models: DataFrame, explain: bool) -> pa.Schema:
    """The columns that any of the models writes."""
    first = models.select("answers").dropna().first()
    if first is None:
        cause = models.select("error").first() if "error" in models.columns else None
        raise ValueError("the table has no model" + (f"; one error: {cause[0]}" if cause else ""))
    if "classes" not in models.columns:
        return _batches.schema_of([*first.answers, *["explanation"] * explain], None)
    names = {row[0] for row in models.select(functions.explode("answers")).distinct().collect()}
    shares = sorted(name for name in names if name.startswith("p_"))
    classes = _batches.arrow_schema(models, models.select("classes").schema)[0].type.value_type
    ending = ["extrapolated", *["explanation"] * explain]
    return _batches.schema_of(["prediction", *shares, *ending], classes)


def _answers(line: dict[str, Any], rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Gaps where there is no model. A class that this model lacks has probability 0."""
    if line["model"] is None:
        return pa.table([pa.nulls(rows.num_rows, field.type) for field in schema], schema=schema)
    estimator = load(line["model"])
    estimator._has_names = True
    if "classes" in line:
        estimator._values = dict(zip(estimator._values, line["classes"], strict=True))
        estimator._arrange_classes()
    answered = _batches.answers(estimator, rows, "explanation" in schema.names)
    zeros = pa.repeat(0.0, rows.num_rows)
    columns = [answered[name] if name in answered.column_names else zeros for name in schema.names]
    return pa.table(columns, schema.names).cast(schema)
