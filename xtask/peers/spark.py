"""Time predictions on Spark: our models, and scikit-learn's in a pandas UDF.

    spark.py [--rows 20000000] [--cores 2] [--peers glassbox-stream sklearn-boosting]

The rows are generated on the executors: eight numbers and a class. Every model is fitted on
100,000 of them. `seconds` covers making the rows, predicting them and counting the right answers,
once the workers are warm. `no-model` is a pandas UDF that answers a constant. The driver's memory
is the peak of its Python process, and what its JVM's heap holds after a collection.
"""

import os
import resource
import sys
from typing import Any

import pandas as pd

from common import Record, add_peers_option, argument_parser, positive, run_peers, timed

INPUTS = [f"n{column}" for column in range(8)]
TRAINING_ROWS = 100_000
OURS = ("glassbox-stream", "glassbox-spatial", "glassbox-cbr")
THEIRS = ("sklearn-boosting", "sklearn-forest", "sklearn-logistic", "no-model")


def generate(session: Any, rows: int, seed: int) -> Any:
    """Numbers that share four hidden causes, as in the sweep."""
    partitions = max(session.sparkContext.defaultParallelism, rows // 1_000_000)
    causes = [f"rand({seed + cause}) * 2 - 1 as c{cause}" for cause in range(4)]
    inputs = [
        f"c{at % 4} + 0.5 * c{at // 2} * c{at // 2} + 0.2 * rand({seed + 10 + at}) as {name}"
        for at, name in enumerate(INPUTS)
    ]
    label = f"cast(c0 + 2 * c1 * c2 + sin(4 * c3) / 2 + rand({seed + 4}) > 0.5 as int) as label"
    return session.range(0, rows, 1, partitions).selectExpr(*causes).selectExpr(*inputs, label)


def predictor(peer: str, session: Any) -> Any:
    """A function that adds `prediction` to a frame."""
    import glassbox.spark
    from pyspark.sql.functions import pandas_udf
    from sklearn import dummy, ensemble, linear_model

    train = generate(session, TRAINING_ROWS, 1000).toPandas()
    model = {
        "glassbox-stream": glassbox.StreamClassifier(),
        "glassbox-spatial": glassbox.SpatialClassifier(x="n0", y="n1", variant="rules"),
        "glassbox-cbr": glassbox.CbrClassifier(),
        "sklearn-boosting": ensemble.HistGradientBoostingClassifier(random_state=0),
        "sklearn-forest": ensemble.RandomForestClassifier(random_state=0, n_jobs=-1),
        "sklearn-logistic": linear_model.LogisticRegression(),
        "no-model": dummy.DummyClassifier(),
    }[peer].fit(train[INPUTS], train["label"])
    if peer in OURS:
        return lambda rows: glassbox.spark.predict(model, rows)
    model.n_jobs = None
    shared = session.sparkContext.broadcast(model)

    def predict(*columns: pd.Series) -> pd.Series:
        return pd.Series(shared.value.predict(pd.concat(columns, axis=1, keys=INPUTS)))

    return lambda rows: rows.withColumn("prediction", pandas_udf(predict, "int")(*INPUTS))


def measure(peer: str, session: Any, rows: int) -> Record:
    predict = predictor(peer, session)

    def accuracy(rows: int) -> float:
        answered = predict(generate(session, rows, 0))
        return float(answered.selectExpr("avg(cast(prediction = label as int))").first()[0])

    accuracy(200_000)
    share, seconds = timed(lambda: accuracy(rows))
    runtime = session.sparkContext._jvm.Runtime.getRuntime()
    runtime.gc()
    return {
        "accuracy": share,
        "seconds": seconds,
        "rows_per_s": rows / seconds,
        "driver_python_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "driver_heap_mb": (runtime.totalMemory() - runtime.freeMemory()) / 2**20,
    }


def main() -> None:
    from pyspark.sql import SparkSession

    parser = argument_parser(__doc__)
    parser.add_argument("--rows", type=positive, default=20_000_000)
    parser.add_argument("--cores", type=positive, default=2)
    add_peers_option(parser, [*OURS, *THEIRS])
    args = parser.parse_args()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    session = SparkSession.builder.master(f"local[{args.cores}]").config(map=quiet).getOrCreate()
    run_peers(args.peers, lambda peer: measure(peer, session, args.rows))


if __name__ == "__main__":
    main()
