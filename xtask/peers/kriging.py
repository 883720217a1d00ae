"""The peers of spatial-dt for a number.

    kriging.py --train A.csv --test B.csv --target zinc --x east --y north

`pykrige` is regression kriging: a ridge fit on the standardised columns, with text one-hot, then
PyKrige's ordinary kriging of its residuals from the `--neighbours` nearest rows, under an
exponential variogram, by its compiled backend. Of rows at one place it keeps the first, since more
can make its equations singular. With `--degrees`, longitudes are scaled by the cosine of the mean
latitude. `lightgbm` has 100 rounds, and the coordinates as two more columns. The times are the
least of `--repeats` runs, without reading and encoding; `total_s` is their sum.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import lightgbm as lgb
import numpy as np
from pykrige.ok import OrdinaryKriging
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from common import Record, add_peers_option, best_of, positive, read_split, run_peers
from spatial import Matrix, Table, encode, located_parser

Predictor: TypeAlias = Callable[[Table], Matrix]


def fit_pykrige(train: Table, values: Matrix, neighbours: int, degrees: bool) -> Predictor:
    trend = make_pipeline(SimpleImputer(), StandardScaler(), Ridge())
    residuals = values - trend.fit(train.one_hot, values).predict(train.one_hot)
    squeeze = [np.cos(np.radians(train.coded[:, 1].mean())) if degrees else 1.0, 1.0]
    places, firsts = np.unique(train.coded[:, :2] * squeeze, axis=0, return_index=True)
    kriging = OrdinaryKriging(*places.T, residuals[firsts], variogram_model="exponential")

    def predict(table: Table) -> Matrix:
        x, y = (table.coded[:, :2] * squeeze).T
        kriged, _ = kriging.execute("points", x, y, backend="C", n_closest_points=neighbours)
        return trend.predict(table.one_hot) + np.asarray(kriged)

    return predict


def fit_lightgbm(train: Table, values: Matrix) -> Predictor:
    data = lgb.Dataset(train.coded, values, categorical_feature=train.categorical)
    booster = lgb.train({"num_threads": 1, "verbose": -1}, data, num_boost_round=100)
    return lambda table: np.asarray(booster.predict(table.coded, num_threads=1))


def main() -> None:
    parser = located_parser(__doc__)
    parser.add_argument("--neighbours", type=positive, default=24)
    parser.add_argument("--degrees", action="store_true")
    add_peers_option(parser, ["pykrige", "lightgbm"])
    args = parser.parse_args()

    frames = read_split(args.train, args.test, args.target, classes=False)
    train, test = (encode(frame, frames[0], args.target, [args.x, args.y]) for frame in frames)
    values, actual = (frame[args.target].to_numpy(dtype=np.float64) for frame in frames)
    fits: dict[str, Callable[[], Predictor]] = {
        "pykrige": partial(fit_pykrige, train, values, args.neighbours, args.degrees),
        "lightgbm": partial(fit_lightgbm, train, values),
    }

    def score(peer: str) -> Record:
        predict, fit_s = best_of(args.repeats, fits[peer])
        predicted, predict_s = best_of(args.repeats, lambda: predict(test))
        rmse = float(np.sqrt(np.mean((predicted - actual) ** 2)))
        return {"rmse": rmse, "fit_s": fit_s, "predict_s": predict_s, "total_s": fit_s + predict_s}

    run_peers(args.peers, score)


if __name__ == "__main__":
    main()
