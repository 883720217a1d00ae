"""The peers of granular-ifcm.

    granular.py fcm --data X.csv --clusters 10 --iterations 100
    granular.py intervals --train A.csv --test B.csv --target COL --coverage 0.9

Every peer runs on one thread with its default settings, except that the quantile forest has
leaves of five rows and the Explainable Boosting Machine one bag. Times leave out imports,
reading and encoding.
"""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from fcmeans import FCM
from interpret.glassbox import ExplainableBoostingRegressor
from lightgbm import LGBMRegressor
from mapie.regression import (
    ConformalizedQuantileRegressor,
    CrossConformalRegressor,
    SplitConformalRegressor,
)
from numpy.typing import NDArray
from quantile_forest import RandomForestQuantileRegressor
from scipy.spatial.distance import cdist
from skfuzzy import cmeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, train_test_split

from common import (
    Record,
    add_peers_option,
    argument_parser,
    positive,
    read_split,
    read_table,
    run_peers,
    timed,
)

Array: TypeAlias = NDArray[np.float64]
Predictor = Callable[[Array], tuple[Array, Array, Array]]  # point, lower, upper

SEED = 0
CALIBRATION_SHARE = 0.2
FOREST_LEAF_ROWS = 5  # a leaf of one row has no spread
CV_PLUS_MAX_ROWS = 10_000  # CV+ predicts through a (test rows x training rows) matrix


def scikit_fuzzy(x: Array, clusters: int, m: float, iterations: int) -> tuple[Array, int]:
    centres, *_, passes, _ = cmeans(x.T, clusters, m, 0.0, iterations, seed=SEED)
    return centres, passes


def fuzzy_c_means(x: Array, clusters: int, m: float, iterations: int) -> tuple[Array, int]:
    passes = 0

    class Counted(FCM):
        def _update_centers(self, data: Array) -> None:
            nonlocal passes
            passes += 1
            super()._update_centers(data)

    # 1e-9 is the smallest tolerance it accepts, so it can stop early: see "iterations".
    model = Counted(n_clusters=clusters, m=m, max_iter=iterations, error=1e-9, random_state=SEED)
    model.fit(x)
    return model.centers, passes


FCM_PEERS = {"scikit-fuzzy": scikit_fuzzy, "fuzzy-c-means": fuzzy_c_means}


def fcm_objective(x: Array, centres: Array, m: float) -> float:
    """The objective at these centres, with the memberships that minimise it."""
    with np.errstate(divide="ignore"):
        affinities = cdist(x, centres, "sqeuclidean") ** (1 / (1 - m))
    return float((affinities.sum(axis=1) ** (1 - m)).sum())


def run_fcm(name: str, x: Array, clusters: int, m: float, iterations: int) -> Record:
    (centres, passes), seconds = timed(lambda: FCM_PEERS[name](x, clusters, m, iterations))
    return {"seconds": seconds, "iterations": passes, "objective": fcm_objective(x, centres, m)}


def lightgbm(**options: Any) -> Any:
    return LGBMRegressor(n_jobs=1, random_state=SEED, verbose=-1, **options)


def mapie_predictor(model: Any) -> Predictor:
    def predict(x: Array) -> tuple[Array, Array, Array]:
        point, bounds = model.predict_interval(x)
        return point, bounds[:, 0, 0], bounds[:, 1, 0]

    return predict


def fit_split(wrapper: Any, estimator: Any, x: Array, y: Array, coverage: float) -> Predictor:
    x_fit, x_cal, y_fit, y_cal = train_test_split(
        x, y, test_size=CALIBRATION_SHARE, random_state=SEED
    )
    model = wrapper(estimator, confidence_level=coverage, prefit=False)
    return mapie_predictor(model.fit(x_fit, y_fit).conformalize(x_cal, y_cal))


def fit_cross(estimator: Any, x: Array, y: Array, coverage: float) -> Predictor:
    model = CrossConformalRegressor(
        estimator,
        confidence_level=coverage,
        method="plus" if len(y) <= CV_PLUS_MAX_ROWS else "base",
        cv=KFold(5, shuffle=True, random_state=SEED),
    )
    return mapie_predictor(model.fit_conformalize(x, y))


def fit_quantiles(x: Array, y: Array, coverage: float) -> Predictor:
    tail = (1 - coverage) / 2
    mid, low, high = (
        lightgbm(objective="quantile", alpha=level).fit(x, y) for level in (0.5, tail, 1 - tail)
    )
    return lambda new: (mid.predict(new), low.predict(new), high.predict(new))


def fit_quantile_forest(x: Array, y: Array, coverage: float) -> Predictor:
    """Meinshausen's forest, with its bounds moved by the conformal margin of Romano and others."""
    x_fit, x_cal, y_fit, y_cal = train_test_split(
        x, y, test_size=CALIBRATION_SHARE, random_state=SEED
    )
    forest = RandomForestQuantileRegressor(
        min_samples_leaf=FOREST_LEAF_ROWS, max_samples_leaf=None, random_state=SEED
    ).fit(x_fit, y_fit)
    levels = [(1 - coverage) / 2, (1 + coverage) / 2]
    lower, upper = forest.predict(x_cal, quantiles=levels).T
    misses = np.sort(np.maximum(lower - y_cal, y_cal - upper))
    margin = misses[min(math.ceil((len(misses) + 1) * coverage), len(misses)) - 1]

    def predict(new: Array) -> tuple[Array, Array, Array]:
        lower, upper = forest.predict(new, quantiles=levels).T
        return forest.predict(new, quantiles="mean"), lower - margin, upper + margin

    return predict


INTERVAL_PEERS: dict[str, Callable[[Array, Array, float], Predictor]] = {
    "mapie-linear": partial(fit_split, SplitConformalRegressor, LinearRegression()),
    "mapie-lightgbm": partial(fit_split, SplitConformalRegressor, lightgbm()),
    "mapie-lightgbm-cv": partial(fit_cross, lightgbm()),
    "mapie-lightgbm-cqr": partial(
        fit_split, ConformalizedQuantileRegressor, lightgbm(objective="quantile", alpha=0.5)
    ),
    "mapie-forest": partial(
        fit_split, SplitConformalRegressor, RandomForestRegressor(random_state=SEED)
    ),
    "mapie-ebm": partial(
        fit_split,
        SplitConformalRegressor,
        ExplainableBoostingRegressor(outer_bags=1, n_jobs=1, random_state=SEED),
    ),
    "lightgbm-quantile": fit_quantiles,
    "quantile-forest": fit_quantile_forest,
}


def score(y: Array, point: Array, lower: Array, upper: Array, coverage: float) -> Record:
    """Quality of the intervals; crossed bounds are counted, then put in order."""
    crossed = int((lower > upper).sum())
    lower, upper = np.minimum(lower, upper), np.maximum(lower, upper)
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return {
        "coverage": float((miss == 0).mean()),
        "mean_width": float((upper - lower).mean()),
        "interval_score": float((upper - lower + 2 / (1 - coverage) * miss).mean()),
        "rmse": float(np.sqrt(((y - point) ** 2).mean())),
        "crossed": crossed,
        "point_outside": int(((point < lower) | (point > upper)).sum()),
    }


def run_intervals(
    name: str, x: Array, y: Array, x_test: Array, y_test: Array, coverage: float
) -> Record:
    predict, fit_s = timed(lambda: INTERVAL_PEERS[name](x, y, coverage))
    prediction, predict_s = timed(lambda: predict(x_test))
    return score(y_test, *prediction, coverage) | {"fit_s": fit_s, "predict_s": predict_s}


def encode(train: pd.DataFrame, test: pd.DataFrame) -> tuple[Array, Array]:
    """One-hot text columns and fill missing numbers, learning from the training rows only."""
    train = pd.get_dummies(train, dtype=float)
    test = pd.get_dummies(test, dtype=float).reindex(columns=train.columns, fill_value=0.0)
    medians = train.median()
    return train.fillna(medians).to_numpy(float), test.fillna(medians).to_numpy(float)


def compare_clusters(args: argparse.Namespace) -> None:
    table = read_table(args.data).select_dtypes("number").dropna()
    if args.standardise:
        table = (table - table.mean()) / table.std(ddof=0).replace(0, 1)
    x = np.ascontiguousarray(table.to_numpy(float))
    settings = args.clusters, args.fuzzifier, args.iterations
    run_peers(args.peers, lambda peer: run_fcm(peer, x, *settings))


def compare_intervals(args: argparse.Namespace) -> None:
    train, test = read_split(args.train, args.test, args.target, classes=False)
    y, y_test = (table.pop(args.target).to_numpy(float) for table in (train, test))
    x, x_test = encode(train, test)
    run_peers(args.peers, lambda peer: run_intervals(peer, x, y, x_test, y_test, args.coverage))


def main() -> None:
    parser = argument_parser(__doc__)
    commands = parser.add_subparsers(required=True)

    fcm = commands.add_parser("fcm", help="cluster the numeric columns of complete rows")
    fcm.add_argument("--data", required=True)
    fcm.add_argument("--clusters", type=positive, required=True)
    fcm.add_argument("--iterations", type=positive, required=True)
    fcm.add_argument("--fuzzifier", type=float, default=2.0)
    fcm.add_argument("--standardise", action="store_true", help="z-score the columns first")
    add_peers_option(fcm, FCM_PEERS)
    fcm.set_defaults(compare=compare_clusters)

    intervals = commands.add_parser("intervals", help="fit and score prediction intervals")
    intervals.add_argument("--train", required=True)
    intervals.add_argument("--test", required=True)
    intervals.add_argument("--target", required=True)
    intervals.add_argument("--coverage", type=float, default=0.9)
    add_peers_option(intervals, INTERVAL_PEERS)
    intervals.set_defaults(compare=compare_intervals)

    args = parser.parse_args()
    args.compare(args)


if __name__ == "__main__":
    main()
