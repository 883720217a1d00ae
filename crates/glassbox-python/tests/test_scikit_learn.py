"""The estimators keep scikit-learn's contract, and work in its tools."""

import multiprocessing
import pickle
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import glassbox
from glassbox import BayesNetImputer, CbrClassifier, Estimator

KINDS = [getattr(glassbox, name) for name in glassbox.__all__]
ESTIMATORS = [kind for kind in KINDS if isinstance(kind, type) and issubclass(kind, Estimator)]
ESTIMATORS.remove(Estimator)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_check_estimator(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert not failed
    assert len(results) > 30


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_a_grid_search_gives_the_same_on_several_processes(penguins, backend):
    import joblib

    X, y = penguins.drop(columns="species"), penguins["species"]
    search = GridSearchCV(CbrClassifier(), {"neighbours": np.array([1, 9])}, cv=2)
    alone = clone(search).fit(X, y).cv_results_["mean_test_score"]
    with joblib.parallel_config(backend):
        together = search.set_params(n_jobs=2).fit(X, y).cv_results_["mean_test_score"]
    assert list(together) == list(alone)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_fork_has_threads_of_its_own(penguins):
    model = CbrClassifier().fit(penguins, "species")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        twin = pool.apply_async(CbrClassifier().fit, (penguins, "species")).get(60)
    assert str(twin) == str(model)


def test_a_threshold_is_tuned(penguins):
    rows = penguins.dropna()
    X, y = rows.drop(columns="sex"), rows["sex"]
    assert TunedThresholdClassifierCV(CbrClassifier(), cv=2).fit(X, y).score(X, y) > 0.85


def test_the_imputer_opens_a_pipeline(penguins):
    X, y = penguins.select_dtypes("number"), penguins["species"]
    pipeline = make_pipeline(BayesNetImputer(linear=True), StandardScaler(), LogisticRegression())
    assert (cross_val_predict(pipeline, X, y, cv=2) == y).mean() > 0.9
    assert list(pipeline.fit(X, y)[:-1].get_feature_names_out()) == list(X)


def test_a_pickle_holds_the_model_file(penguins, tmp_path):
    model = CbrClassifier().fit(penguins, "species")
    model.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() in pickle.dumps(model)


def test_stored_pickles_keep_opening():
    """Never rewrite these files: later releases must open them as they are."""
    paths = list((Path(__file__).parent / "stored").glob("*.pickle"))
    assert paths
    for path in paths:
        for model, rows, expected in pickle.loads(path.read_bytes()):
            answers = model.answers(rows)
            assert {name: column.tolist() for name, column in answers.items()} == expected


def test_a_model_answers_the_partitions_of_a_dask_frame(penguins):
    model = CbrClassifier().fit(penguins, "species")
    frame = dask.dataframe.from_pandas(penguins, npartitions=5)
    # The last partitions are empty.
    answers = frame[frame.species == "Adelie"].map_partitions(model.answers).compute()
    expected = model.answers(penguins[penguins.species == "Adelie"])
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False)
