"""What the estimators do beyond scikit-learn's verbs, and how they fail."""

import _thread
import doctest
import importlib
import pkgutil
import re
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import glassbox
from conftest import ROOT
from glassbox import (
    BayesNet,
    BlockedFolds,
    CbrClassifier,
    CbrRegressor,
    Fcm,
    GlassboxWarning,
    GranularRegressor,
    SpatialClassifier,
    StreamRegressor,
)

MODULES = [one.name for one in pkgutil.iter_modules(glassbox.__path__, "glassbox.")]


def test_the_examples_in_docstrings_run():
    results = [doctest.testmod(importlib.import_module(name)) for name in ["glassbox", *MODULES]]
    assert sum(one.attempted for one in results) > 40 and not any(one.failed for one in results)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "crates/glassbox-python/README.md"]
)
def test_the_examples_in_the_manual_run(page, run_page):
    run_page(ROOT / page)


def test_neighbours_are_those_of_brute_force():
    random = np.random.default_rng(0)
    X, queries = random.normal(size=(300, 3)), random.normal(size=(20, 3))
    model = CbrRegressor(weights="equal", scaling="none").fit(X, X[:, 0])
    distances, ids = model.kneighbors(queries, 4)
    every = np.abs(queries[:, None] - X).sum(axis=2)
    np.testing.assert_array_equal(ids, every.argsort()[:, :4])
    np.testing.assert_allclose(distances, np.sort(every)[:, :4], rtol=1e-5)


def test_cases_are_retained_replaced_and_forgotten(visits):
    model = CbrClassifier().fit(visits[:300], "relapse")
    model.partial_fit(visits[290:].assign(relapse=["lost"] + ["no"] * 109), "relapse")
    assert model.describe()["cases"] == 400 and list(model.classes_) == ["lost", "no", "yes"]
    model.forget("V0290")
    assert list(model.classes_) == ["no", "yes"] and model.predict_proba(visits).shape == (400, 2)
    assert b"V0290" not in model._model.to_bytes()


def test_one_row_is_answered_as_in_a_frame(visits):
    rows = visits.assign(dose=visits.dose.fillna(-999))
    for model in (CbrRegressor(), GranularRegressor(), StreamRegressor()):
        model.set_params(missing=-999, include="seen").fit(rows, "level")
        for records in (rows.to_dict("records"), [row.to_dict() for _, row in rows.iterrows()]):
            assert [model.predict_one(row) for row in records] == list(model.predict(visits))
    model = GranularRegressor().fit(visits, "level")
    assert model.explain(records[1] | {"dose": 3}) == model.explain(visits.assign(dose=3), 1)
    assert model.explain(visits.iloc[1]) == model.explain(visits, 1)
    assert model.predict_one(visits.iloc[1]) == model.predict(visits)[1]
    with pytest.raises(ValueError, match="no column `height`"):
        model.predict_one({"dose": 3})


def test_an_interval_takes_another_coverage(visits):
    model = GranularRegressor().fit(visits, "level")
    wide, narrow = (np.diff(model.predict_interval(visits, share)) for share in (None, 0.5))
    assert (narrow < wide).all()
    np.testing.assert_array_equal(np.diff(model.predict_interval(visits)), wide)


class Road:
    __geo_interface__ = {"type": "LineString", "coordinates": ((0, 0), (3, 9), (6, 1), (10, 10))}


def test_layers_come_from_anything_with_a_geo_interface():
    places = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (600, 2)), columns=["e", "n"])
    road = np.interp(places.e, [0, 3, 6, 10], [0, 9, 1, 10])
    feature = {"type": "Feature", "geometry": Road.__geo_interface__, "properties": {"a": object()}}
    models = {
        str(
            SpatialClassifier(x="e", y="n", layers={"road": shapes}).fit(
                places, abs(places.n - road) < 2
            )
        )
        for shapes in (
            Road(),
            [Road()],
            feature,
            {"type": "FeatureCollection", "features": [feature]},
        )
    }
    assert len(models) == 1 and "road" in models.pop()
    tests = [test for _, test in BlockedFolds(3, x="e", y="n").split(places)]
    assert sorted(np.concatenate(tests)) == list(range(600))


def test_a_row_that_cannot_be_answered_does_not_stop_the_others(data):
    homes = data("spatial/ames_zoning.csv")[["lon", "lat", "zoning"]][:300]
    model = SpatialClassifier(lon="lon", lat="lat").fit(homes, "zoning")
    with pytest.warns(GlassboxWarning, match="left 1 row unanswered"):
        assert model.predict(homes[:2].assign(lat=[42.03, 420.0]))[1] is None
    with pytest.raises(ValueError, match="column `lat`"):
        model.predict(homes.assign(lat=420.0))


def test_a_network_finds_and_follows_a_change(visits):
    rows = visits[["dose", "level"]].dropna()
    network = BayesNet(edges=[("dose", "level")]).fit(rows)
    shifted = rows.assign(level=rows.level + 10)
    before = network.score(shifted)
    assert network.detect(shifted)["changed"] == ["level"] and network.score(shifted) == before
    assert network.update(shifted)["changed"] == ["level"] and network.score(shifted) > before + 1
    predicted = network.predict_column(shifted[["dose"]], "level")
    assert abs(predicted["prediction"] - shifted.level).mean() < 2.5


MISTAKES = [
    (CbrClassifier(neighbours=0), "`neighbours` is 0, but must be at least 1"),
    (CbrClassifier(neighbours=2.5), "`neighbours` cannot be 2.5"),
    (CbrClassifier(votes="loud"), '`votes` cannot be "loud"'),
    (CbrClassifier(variant="dmc"), "must be cbr, c-cbr, dmc-cbr or adaptive, or left out"),
    (CbrClassifier(reach=1), "`reach=` needs `variant=` adaptive"),
    (CbrClassifier(group="wards"), "did you mean `ward`?"),
    (CbrClassifier(dates="day"), '`dates` cannot be "day"'),
    (SpatialClassifier(), "name the coordinates"),
    (GranularRegressor(), "column `relapse`"),
    (Fcm(variant="x"), "no variants"),
]


@pytest.mark.parametrize(("estimator", "message"), MISTAKES)
def test_a_mistake_is_told_in_pythons_words(visits, estimator, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        estimator.fit(visits, "relapse")
    with pytest.raises(NotFittedError):
        estimator.answers(visits)


def test_a_remedy_works_as_it_is_worded(visits):
    rows = visits.assign(relapse=visits.relapse.mask(visits.index < 5, "NA"))
    with pytest.raises(ValueError, match='pass `missing="NA"`'):
        CbrClassifier().fit(rows, "relapse")
    assert list(CbrClassifier(missing="NA").fit(rows, "relapse").classes_) == ["no", "yes"]


def test_bad_files_are_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError):
        glassbox.load(tmp_path / "absent")
    with pytest.raises(ValueError, match="model"):
        glassbox.load(b"GLASSBOX and no more")


def test_ctrl_c_stops_a_fit_and_leaves_the_old_model():
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    X = np.random.default_rng(0).normal(size=(300_000, 12))
    model = CbrRegressor().fit(X[:50], X[:50, 0])
    # The timer's thread can only run if the fit has released the GIL.
    model.progress = lambda share: share < 1 and timer.ident is None and timer.start()
    timer = threading.Timer(0.01, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0])
    assert model.describe()["cases"] == 50


def test_progress_rises_to_one(visits, capsys, monkeypatch):
    shares = []
    GranularRegressor(progress=shares.append).fit(visits, "level")
    assert shares == sorted(shares) and shares[-1] == 1
    monkeypatch.setattr(time, "monotonic", iter(range(10**6)).__next__)
    GranularRegressor(progress=True).fit(visits, "level")
    assert capsys.readouterr().err.endswith("fitting 100%\n")


def test_a_report_on_the_fitted_rows_holds_out_their_groups(visits):
    X, y, patients = visits[["height", "weight", "dose"]], visits["relapse"], visits["patient_id"]
    model = CbrClassifier().fit(X, y, patients)
    accuracy = glassbox.validate(model, X, y, groups=patients)["accuracy"]
    assert f"{accuracy:.1%}" in model.report(X, y, patients).html and accuracy < 0.7


def test_a_notebook_gets_html_in_which_text_stays_text(visits, tmp_path):
    rows = visits.rename(columns={"dose": "<b>dose"})
    model = GranularRegressor().fit(rows, "level")
    report = model.report(rows)
    for page in (
        model._repr_mimebundle_()["text/html"],
        model.explain(rows)._repr_html_(),
        report.html,
    ):
        assert "&lt;b&gt;dose" in page and "<b>dose" not in page
    assert report._repr_html_().startswith("<iframe") and "<svg" not in report._repr_html_()
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == report.html
