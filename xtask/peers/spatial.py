"""The peers of spatial-dt.

    spatial.py --train A.csv --test B.csv --target zoning --x lon --y lat

Every column but the target is a feature, the two coordinates included. Text columns are
categories: one-hot for scikit-learn, native for LightGBM. An empty cell is a missing value.
`fit_s` and `predict_s` are the least wall time of `--repeats` runs; they leave out reading
and encoding, and include LightGBM's binning and the tuned tree's search. `auc` is null
unless there are two classes and the test file holds both. `leaves` sums over all trees.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import lightgbm as lgb
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

from common import (
    Record,
    add_peers_option,
    argument_parser,
    best_of,
    positive,
    read_split,
    require_columns,
    run_peers,
)

Matrix: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int64]


@dataclass(frozen=True)
class Table:
    """One file in both encodings. A class unseen in training has the label -1."""

    one_hot: Matrix
    coded: Matrix
    categorical: list[int]
    labels: Labels


@dataclass(frozen=True)
class Model:
    """A fitted peer: class probabilities for a table, and a count of its leaves."""

    predict: Callable[[Table], Matrix]
    leaves: Callable[[], int]


def encode(frame: pd.DataFrame, train: pd.DataFrame, target: str, xy: list[str]) -> Table:
    """Encode `frame` with the categories and classes that `train` holds."""
    numbers: list[Matrix] = []
    flags: list[Matrix] = []
    coded: list[Matrix] = []
    categorical: list[int] = []
    for name in xy + [c for c in train.columns if c not in (target, *xy)]:
        if pd.api.types.is_numeric_dtype(train[name]):
            numbers.append(frame[name].to_numpy(dtype=np.float64))
            coded.append(numbers[-1])
            continue
        levels = pd.Index(sorted(train[name].dropna().unique()))
        codes = levels.get_indexer(frame[name])
        flags.append(np.equal.outer(codes, np.arange(len(levels))).astype(np.float64))
        categorical.append(len(coded))
        coded.append(np.where(codes < 0, np.nan, codes))
    labels = pd.Index(sorted(train[target].unique())).get_indexer(frame[target])
    return Table(np.column_stack(numbers + flags), np.column_stack(coded), categorical, labels)


def fit_sklearn(estimator: Any, train: Table) -> Model:
    """Fit a tree, a search over trees or a forest."""
    estimator.fit(train.one_hot, train.labels)
    best = getattr(estimator, "best_estimator_", estimator)
    return Model(
        lambda table: best.predict_proba(table.one_hot),
        lambda: sum(int(tree.get_n_leaves()) for tree in getattr(best, "estimators_", [best])),
    )


def fit_lightgbm(train: Table, threads: int, rounds: int, **options: Any) -> Model:
    """Fit LightGBM. With more than two classes, each round grows one tree per class."""
    classes = int(train.labels.max()) + 1
    params = {"objective": "binary", "num_threads": threads, "verbose": -1, "lambda_l2": 1.0}
    if classes > 2:
        params |= {"objective": "multiclass", "num_class": classes}
    data = lgb.Dataset(train.coded, train.labels, categorical_feature=train.categorical)
    booster = lgb.train(params | options, data, num_boost_round=rounds)

    def predict(table: Table) -> Matrix:
        p = np.asarray(booster.predict(table.coded, num_threads=threads), dtype=np.float64)
        return p if classes > 2 else np.column_stack([1.0 - p, p])

    return Model(predict, lambda: sum(t["num_leaves"] for t in booster.dump_model()["tree_info"]))


def fit_cart(train: Table, _threads: int) -> Model:
    return fit_sklearn(DecisionTreeClassifier(random_state=0), train)


def fit_tuned_cart(train: Table, threads: int) -> Model:
    rows = len(train.labels)
    grid = {"min_samples_leaf": [1, 5, 20], "ccp_alpha": [a / rows for a in (1, 2, 4, 8)]}
    folds = KFold(3, shuffle=True, random_state=0)
    cart = DecisionTreeClassifier(random_state=0)
    return fit_sklearn(GridSearchCV(cart, grid, cv=folds, n_jobs=threads), train)


def fit_forest(train: Table, threads: int) -> Model:
    return fit_sklearn(RandomForestClassifier(100, random_state=0, n_jobs=threads), train)


PEERS: dict[str, Callable[[Table, int], Model]] = {
    "sklearn-cart": fit_cart,
    "sklearn-cart-tuned": fit_tuned_cart,
    "sklearn-forest": fit_forest,
    "lightgbm-one-tree": partial(
        fit_lightgbm, rounds=1, num_leaves=64, learning_rate=1.0, force_col_wise=True
    ),
    "lightgbm": partial(fit_lightgbm, rounds=100),
}


def score(fit: Callable[[], Model], test: Table, repeats: int) -> Record:
    """Fit one peer and measure it on `test`."""
    model, fit_s = best_of(repeats, fit)
    p, predict_s = best_of(repeats, lambda: model.predict(test))
    binary = p.shape[1] == 2 and set(test.labels.tolist()) == {0, 1}
    return {
        "accuracy": float(np.mean(p.argmax(axis=1) == test.labels)),
        "auc": float(roc_auc_score(test.labels, p[:, 1])) if binary else None,
        "leaves": model.leaves(),
        "fit_s": fit_s,
        "predict_s": predict_s,
    }


def located_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argument_parser(description)
    for flag in ("--train", "--test", "--target", "--x", "--y"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--repeats", type=positive, default=1, help="timed runs per peer")
    return parser


def main() -> None:
    parser = located_parser(__doc__)
    parser.add_argument("--threads", type=positive, default=1)
    add_peers_option(parser, PEERS)
    args = parser.parse_args()

    frames = read_split(args.train, args.test, args.target, classes=True)
    xy = [args.x, args.y]
    require_columns(frames[0], xy, args.train)
    train, test = (encode(frame, frames[0], args.target, xy) for frame in frames)
    run_peers(
        args.peers,
        lambda peer: score(partial(PEERS[peer], train, args.threads), test, args.repeats),
        args.threads,
    )


if __name__ == "__main__":
    main()
