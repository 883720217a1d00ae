"""Gradient boosting, the peer of cbr-cluster's default model.

    boosting.py --train train.csv --test test.csv --target NSP

LightGBM at a learning rate of 0.05, with its own handling of categories and gaps. Trees of
7 and of 31 leaves each run until the loss on every fifth training row has not fallen for 50
rounds, and the better is fitted again on all rows. `fit_s` covers all of that, and
`last_fit_s` the last fit alone. No time covers reading the files or encoding the columns.
"""

import argparse
from functools import partial
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from common import Record, argument_parser, best_of, read_split, run_peers, timed

LEAVES = (7, 31)
MAX_ROUNDS = 2000
PATIENCE = 50


def encode(table: pd.DataFrame) -> tuple[NDArray[np.float64], list[int]]:
    """The table as numbers, and the positions of the columns that hold codes."""
    is_text = [not pd.api.types.is_numeric_dtype(column) for _, column in table.items()]
    columns = [
        pd.factorize(column)[0] if text else column
        for (_, column), text in zip(table.items(), is_text, strict=True)
    ]
    return np.column_stack(columns).astype(np.float64), np.flatnonzero(is_text).tolist()


def measure(arguments: argparse.Namespace, _peer: str) -> Record:
    target, classes = arguments.target, not arguments.regression
    train, test = read_split(arguments.train, arguments.test, target, classes)
    both, rows = pd.concat([train, test]), len(train)
    inputs, categories = encode(both.drop(columns=target))
    truth = pd.factorize(both[target])[0] if classes else both[target].to_numpy(float)
    settings: Record = {"learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    if classes and truth.max() > 1:
        settings |= {"objective": "multiclass", "num_class": truth.max() + 1}
    elif classes:
        settings |= {"objective": "binary"}

    def dataset(chosen: NDArray[np.bool_]) -> Any:
        cells, labels = inputs[:rows][chosen], truth[:rows][chosen]
        return lgb.Dataset(cells, labels, categorical_feature=categories)

    def tune() -> tuple[int, int]:
        held, tried = np.arange(rows) % 5 == 0, []
        for leaves in LEAVES:
            booster = lgb.train(
                settings | {"num_leaves": leaves},
                dataset(~held),
                MAX_ROUNDS,
                valid_sets=[dataset(held)],
                callbacks=[lgb.early_stopping(PATIENCE, verbose=False)],
            )
            (loss,) = booster.best_score["valid_0"].values()
            tried.append((loss, leaves, booster.best_iteration))
        return min(tried)[1:]

    (leaves, rounds), tune_s = timed(tune)
    every = dataset(np.ones(rows, dtype=bool))
    booster, last_fit_s = timed(lambda: lgb.train(settings | {"num_leaves": leaves}, every, rounds))
    predict = partial(booster.predict, inputs[rows:], num_threads=1)
    answers, predict_s = best_of(3, lambda: np.asarray(predict()))
    times = {"fit_s": tune_s + last_fit_s, "last_fit_s": last_fit_s, "predict_s": predict_s}
    if not classes:
        return {"rmse": float(np.sqrt(np.mean((answers - truth[rows:]) ** 2))), **times}
    answered = answers.argmax(axis=1) if answers.ndim > 1 else answers > 0.5
    return {"accuracy": float(np.mean(answered == truth[rows:])), **times}


def main() -> None:
    parser = argument_parser(__doc__)
    for name in ("--train", "--test", "--target"):
        parser.add_argument(name, required=True)
    parser.add_argument("--regression", action="store_true")
    run_peers(["lightgbm"], partial(measure, parser.parse_args()))


if __name__ == "__main__":
    main()
