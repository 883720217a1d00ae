"""A frame gives the model that the command gives for its CSV, and each opens the other's files."""

import io

import numpy as np
import pandas as pd
import pytest

import glassbox
from conftest import ROOT
from glassbox import (
    BayesNet,
    CbrClassifier,
    CbrRegressor,
    Fcm,
    Gmm,
    GranularRegressor,
    SpatialClassifier,
    SpatialRegressor,
    StreamClassifier,
    StreamRegressor,
)

PLACE = {"x": "height", "y": "weight"}
CASES = [
    (CbrClassifier(), "cbr --target relapse"),
    (
        CbrClassifier(variant="dmc-cbr", centre=0.5),
        "cbr --target ward --variant dmc-cbr --centre .5",
    ),
    (
        CbrRegressor(weights={"dose": 3}, random_state=4),
        "cbr --target level --weights dose=3 --seed 4",
    ),
    (CbrRegressor(group="none", include="seen"), "cbr --target level --group none --include seen"),
    (StreamClassifier(delay=5), "stream --target relapse --delay 5"),
    (StreamClassifier(variant="sdt"), "stream --target relapse --variant sdt"),
    (
        StreamClassifier(variant="c45", pruning=False),
        "stream --target ward --variant c45 --unpruned",
    ),
    (StreamRegressor(coverage=0.8), "stream --target level --coverage 0.8"),
    (GranularRegressor(bounds=(0, None)), "granular --target level --bounds 0,"),
    (GranularRegressor(variant="case3"), "granular --target level --variant case3"),
    (SpatialClassifier(**PLACE), "spatial --target relapse --x height --y weight"),
    (
        SpatialClassifier(**PLACE, variant="id3"),
        "spatial --target ward --x height --y weight --variant id3",
    ),
    (SpatialRegressor(**PLACE), "spatial --target level --x height --y weight"),
    (BayesNet(linear=True), "bn --linear"),
    (BayesNet(variant="em-hs"), "bn --variant em-hs"),
]


def table(csv):
    return pd.read_csv(io.StringIO(csv))


def assert_same(answers, expected):
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, check_exact=True)


@pytest.fixture(autouse=True)
def csv(visits, tmp_path):
    visits.to_csv(tmp_path / "visits.csv", index=False)


@pytest.mark.parametrize(("estimator", "line"), CASES, ids=[line for _, line in CASES])
def test_both_learn_the_same_model(visits, command, tmp_path, estimator, line):
    method, *options = line.split()
    command("fit", method, "visits.csv", *options, "-o", "theirs.model")
    expected = table(command("predict", "theirs.model", "visits.csv"))
    target = options[1] if method != "bn" else None
    X, y = (visits.drop(columns=target), visits[target]) if target else (visits, None)
    assert_same(estimator.fit(X, y).answers(X), expected)

    loaded = glassbox.load(tmp_path / "theirs.model")
    assert type(loaded) is type(estimator)
    assert_same(loaded.answers(visits), expected)
    estimator.save(tmp_path / "ours.model")
    assert_same(table(command("predict", "ours.model", "visits.csv")), expected)
    explanation = command("explain", "ours.model", "visits.csv", "--row", "8", "--json")
    assert estimator.explain(X, 7) == explanation


@pytest.mark.parametrize("estimator", [Fcm(2), Gmm(2)])
def test_both_find_the_same_clusters(visits, command, estimator):
    expected = table(command("cluster", estimator._method, "visits.csv", "--clusters", "2"))
    assert_same(estimator.fit(visits).answers(visits), expected)
    assert list(estimator.labels_ + 1) == list(expected["cluster"])


@pytest.mark.parametrize(
    ("estimator", "method"), [(CbrClassifier(), "cbr"), (StreamClassifier(), "stream")]
)
def test_both_validate_alike(visits, command, tmp_path, estimator, method):
    arguments = ["visits.csv", "--target", "relapse", "--predictions", "held.csv", "--json"]
    expected = command("validate", method, *arguments)
    found = glassbox.validate(estimator, visits, "relapse", predictions=True)
    for key in ("accuracy", "log_loss", "standard_error", "scheme"):
        assert found.get(key) == expected.get(key)
    held = table((tmp_path / "held.csv").read_text())
    assert_same(found.predictions, held)


def test_both_query_and_sample_alike(visits, command, tmp_path):
    network = BayesNet(linear=True).fit(visits)
    network.save(tmp_path / "m")
    expected = command("query", "m", "--given", "level>=20", "ward=east", "--json")
    assert network.query(given={"level": (20, None), "ward": "east"}) == expected
    assert_same(
        network.sample(30, {"smokes": True}),
        table(command("sample", "m", "--rows", "30", "--given", "smokes=true")),
    )


def test_the_stored_models_of_every_release_open():
    paths = list((ROOT / "crates/glassbox/tests/stored").glob("*/*.model"))
    assert paths
    for path in paths:
        expected = pd.read_csv(path.with_suffix(".csv")).select_dtypes("number")
        answers = glassbox.load(path).answers(pd.read_csv(path.with_name("rows.csv")))
        np.testing.assert_allclose(answers[list(expected)], expected, rtol=1e-6, atol=1e-7)
