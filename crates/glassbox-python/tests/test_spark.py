"""The models on Spark give the answers of one machine."""

import contextlib
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

import glassbox
from conftest import ROOT
from glassbox import (
    BayesNet,
    CbrClassifier,
    CbrRegressor,
    GranularRegressor,
    StreamClassifier,
    _core,
    spark,
)

ENVIRONMENT = {
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_LOCAL_IP": "127.0.0.1",
    # Jobs so small end before a thorough compiler pays.
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
}
QUICK = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.codegen.wholeStage": "false",
}


@pytest.fixture(scope="module")
def session():
    os.environ |= ENVIRONMENT
    # The manual's paths start there.
    with contextlib.chdir(ROOT):
        session = SparkSession.builder.master("local[2]").config(map=QUICK).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def frame(session, visits):
    return session.createDataFrame(pa.table(visits))


def assert_same(found, expected):
    found = found.toArrow().to_pandas().sort_values("visit_id", ignore_index=True)[list(expected)]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-12)


def test_answers_and_scores_equal_the_local_ones(frame, visits):
    parts = frame.repartition(3, "smokes")
    for model in (CbrClassifier().fit(visits, "relapse"), BayesNet(linear=True).fit(visits)):
        assert_same(spark.predict(model, parts, explain=True), model.answers(visits, explain=True))
    model = GranularRegressor().fit(visits, "level")
    found, expected = spark.score(model, parts), model.quality(visits)
    for key in ("rows", "rmse", "coverage", "r2", "extrapolated"):
        assert found[key] == pytest.approx(expected[key], rel=1e-12)


def test_columns_keep_their_names_and_classes_their_type(frame, visits):
    names = {"dose": "dose.mg", "ward": "Prediction"}
    model = CbrClassifier().fit(visits.rename(columns=names), "smokes")
    answers = spark.predict(model, frame.withColumnsRenamed(names))
    assert answers.dtypes[-4:-3] == [("prediction", "boolean")]
    assert {"dose.mg", "Prediction_given"} < set(answers.columns) and answers.limit(1).collect()
    with pytest.raises(ValueError, match="no column `dose.mg`"):
        spark.predict(model, frame)


def test_each_key_gets_the_model_of_its_rows(session, frame, visits, tmp_path):
    # One ward has no labels, and a gap is a key like any other.
    unlabelled = frame.withColumn("relapse", expr("if(ward <=> 'east', null, relapse)"))
    spark.fit_each(StreamClassifier(), unlabelled, "relapse", "ward").write.parquet(f"{tmp_path}/m")
    models = session.read.parquet(f"{tmp_path}/m")
    expected = [
        StreamClassifier().fit(rows.drop(columns="ward"), "relapse").answers(rows)
        for ward, rows in visits.groupby("ward", dropna=False)
        if ward != "east"
    ]
    answers = spark.predict(models, frame).cache()
    assert_same(
        answers.dropna(subset="prediction"), pd.concat(expected).sort_index(ignore_index=True)
    )
    assert answers.count() == 400
    assert [row.ward for row in models.dropna(subset="error").collect()] == ["east"]
    assert isinstance(glassbox.load(models.dropna(subset="model").first().model), StreamClassifier)


def test_a_small_frame_or_a_stream_gives_the_local_model(frame, visits):
    assert str(spark.fit(CbrRegressor(), frame, "level")) == str(
        CbrRegressor().fit(visits, "level")
    )
    followed = spark.fit(StreamClassifier(), frame, "relapse", sample=10)
    assert str(followed) == str(StreamClassifier().fit(visits, "relapse"))


def test_a_sample_is_fair_keeps_rare_classes_and_leaves_out_row_numbers(session):
    rows = session.range(30_000).selectExpr(
        "id as line",
        "rand(0) as size",
        "case when id = 777 then 2 else cast(id % 2 as int) end as kind",
    )
    model = spark.fit(StreamClassifier(variant="c45"), rows, "kind", sample=300)
    assert list(model.classes_) == [0, 1, 2]
    assert [note.left_out for note in model.notes_ if note.left_out] == ["line"]
    assert not model.answers({"size": [0.5]})["extrapolated"].any()


def test_shards_answer_as_one_case_base(session, frame, visits, tmp_path):
    cases = spark.fit(CbrClassifier(), frame, "relapse", shard_rows=150)
    assert cases.shards.count() > 2
    local = CbrClassifier().fit(visits, "relapse")
    cases.save(f"{tmp_path}/cases")
    loaded = spark.ShardedCases.load(session, f"{tmp_path}/cases")
    assert_same(spark.predict(loaded, frame), local.answers(visits))

    # Learned from a sample, it still has every case.
    cases = spark.fit(CbrRegressor(), frame, "level", sample=100, shard_rows=300)
    whole = cases.learned
    assert whole.describe()["cases"] < 200
    found = spark.score(cases, frame)
    whole._model = _core.with_cases(whole._model, whole._labelled(whole._data(visits), None)[0])
    assert found["rmse"] == pytest.approx(whole.quality(visits)["rmse"])


def test_the_examples_in_the_manual_run(session, run_page):
    run_page(ROOT / "docs/spark.md")


def test_executors_in_processes_of_their_own(visits, tmp_path):
    visits.to_pickle(tmp_path / "visits")
    script = f"""
import sys, pandas
from pyspark.sql import SparkSession
from glassbox import CbrRegressor, spark
session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map={QUICK}).getOrCreate()
visits = pandas.read_pickle(sys.argv[1])
model = CbrRegressor().fit(visits, "level")
found = spark.predict(model, session.createDataFrame(visits)).select("prediction").collect()
assert [row.prediction for row in found] == list(model.predict(visits))
session.stop()
"""
    environment = os.environ | ENVIRONMENT | {"SPARK_WORKER_DIR": str(tmp_path)}
    arguments = [sys.executable, "-c", script, tmp_path / "visits"]
    subprocess.run(arguments, env=environment, check=True, timeout=300)
