"""The stream models, for river and in batches."""

import pickle

import numpy as np
import pytest
from river import checks, evaluate, metrics, preprocessing

from glassbox import GlassboxWarning, StreamClassifier, StreamRegressor


@pytest.mark.parametrize("kind", [StreamClassifier, StreamRegressor])
def test_rivers_checks(kind):
    checks.check_estimator(kind())


@pytest.fixture
def flights(data):
    frame = data("stream/flights.csv.gz")[:3000]
    return frame.drop(columns="arrival").sort_index(axis=1), frame["arrival"]


def pairs(X, y):
    return list(zip(X.to_dict("records"), y, strict=True))


def test_dicts_batches_and_one_fit_give_one_model(flights):
    X, y = flights
    by_dict, by_batch = StreamClassifier(), StreamClassifier()
    for at, (x, label) in enumerate(pairs(X, y)):
        by_dict.learn_one(x, label)
        by_dict = pickle.loads(pickle.dumps(by_dict)) if at in (700, 1700) else by_dict
    for first in range(0, 3000, 1000):
        by_batch.partial_fit(X[first : first + 1000], y[first : first + 1000])
    expected = StreamClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(by_dict.predict_proba(X), expected)
    np.testing.assert_array_equal(by_batch.predict_proba(X), expected)
    one = by_dict.predict_proba_one(X.iloc[5].to_dict())
    assert [one[label] for label in by_dict.classes_] == list(expected[5])


def test_progressive_validation_in_a_pipeline(data):
    frame = data("stream/electricity.csv.gz")[:5000]
    stream = pairs(frame.drop(columns="price_move"), frame["price_move"] == "up")
    pipeline = preprocessing.StandardScaler() | StreamClassifier()
    assert evaluate.progressive_val_score(stream, pipeline, metrics.Accuracy()).get() > 0.8
    assert evaluate.progressive_val_score(stream, StreamClassifier(), metrics.LogLoss()).get() < 0.4
    stream = pairs(frame.drop(columns="nsw_demand"), frame["nsw_demand"])
    assert evaluate.progressive_val_score(stream, StreamRegressor(), metrics.R2()).get() > 0.8


def test_the_first_rows_settle_the_columns():
    random, model = np.random.default_rng(0), StreamClassifier()
    with pytest.warns(GlassboxWarning, match="`ticket` is left out"):
        for row in range(1200):
            x = {"ticket": f"T{row}", "tint": None if row < 20 else random.choice(["red", "blue"])}
            x |= {"load": random.random(), "price": f"${row % 7}"} if row > 300 else {}
            model.learn_one(x, x.get("load", 0) > 0.5)
    assert [model.predict_one({"load": load, "price": "$3"}) for load in (0.1, 0.9)] == [
        False,
        True,
    ]
    with pytest.warns(GlassboxWarning, match="`late` is not read"):
        model.learn_one({"ticket": "T", "load": 0.2, "late": 1}, False)
    with pytest.raises(ValueError, match="column `load`"):
        model.learn_one({"load": "heavy"}, True)


def test_classes_may_be_declared_or_come_late():
    X = np.arange(40.0).reshape(-1, 1) % 4 / 2
    model = StreamClassifier().partial_fit(X, [5, 5, 9, 9] * 10, classes=[1, 5, 9])
    assert list(model.classes_) == [1, 5, 9] and not model.predict_proba(X)[:, 0].any()
    model.partial_fit(X + 10, [7] * 40)
    assert list(model.classes_) == [1, 5, 7, 9] and list(model.predict(X + 10)) == [7] * 40
