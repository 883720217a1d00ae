"""Tables as analysts have them."""

import datetime
import decimal
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from glassbox import (
    BayesNet,
    BayesNetImputer,
    CbrClassifier,
    CbrRegressor,
    Fcm,
    GlassboxWarning,
    GranularRegressor,
    StreamClassifier,
    _columns,
    validate,
)


def chunked(frame):
    table = pa.table(frame)
    return pa.concat_tables([table[:3], table[:0], table[3:150], table[150:]])


FORMS = {
    "objects": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "python strings": lambda frame: frame.astype({"ward": "string[python]"}),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda frame: frame.astype({"ward": "category", "patient_id": "category"}),
    "narrow": lambda frame: frame.astype({"height": "float32", "patient_id": "uint8"}),
    "zoned": lambda frame: frame.assign(
        seen=frame.seen.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "periods": lambda frame: frame.assign(seen=frame.seen.dt.to_period("D")),
    "dates": lambda frame: frame.assign(seen=frame.seen.dt.date),
    "dates as text": lambda frame: frame.assign(seen=frame.seen.dt.strftime("%d %b %Y")),
    "decimals": lambda frame: frame.assign(height=frame.height.astype(str).map(decimal.Decimal)),
    "marks for gaps": lambda frame: frame.assign(dose=frame.dose.astype(object).fillna("?")),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast({"ward": pl.Categorical}),
    "pyarrow": chunked,
    "dict": lambda frame: {name: list(column) for name, column in frame.items()},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_one_model(visits, form):
    learner = CbrRegressor(include="seen", neighbours=5, votes="inverse", weights="equal")
    expected = learner.fit(visits, "level").predict(visits)
    other = FORMS[form](visits)
    np.testing.assert_array_equal(learner.predict(other), expected)
    np.testing.assert_array_equal(learner.fit(other, "level").predict(visits), expected)
    assert learner.explain(other, -1) == learner.explain(visits, 399)


def test_arrays_of_any_stride_give_one_answer():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    model = CbrRegressor(neighbours=2).fit(X[:100], X[:100, 0] + X[:100, 1])
    expected = model.predict(X)
    padded = np.zeros(len(X), [("flag", "u1"), ("cells", "f8", 3)])
    padded["cells"] = X
    wide = np.repeat(np.repeat(X, 2, axis=0), 2, axis=1)
    forms = [
        np.asfortranarray(X),
        wide[::2, ::2],
        padded["cells"],
        X.astype(">f8"),
        X.astype(object),
    ]
    for form in [*forms, pd.DataFrame(X), pl.DataFrame(X)]:
        np.testing.assert_array_equal(model.predict(form), expected)
    np.testing.assert_array_equal(model.predict(X[::-1]), expected[::-1])
    np.testing.assert_array_equal(model.predict(np.broadcast_to(X[0], (5, 3))), expected[[0] * 5])
    masked = np.ma.masked_greater(X[:50], 1)
    np.testing.assert_array_equal(model.predict(masked), model.predict(masked.filled(np.nan)))
    assert model.predict(X[:0]).shape == (0,)


def test_a_model_does_not_share_the_callers_memory():
    X = np.asfortranarray(np.random.default_rng(0).normal(size=(100, 2)))
    model, rows = CbrRegressor().fit(X, X[:, 0]), X.copy()
    expected = model.predict(rows)
    X[:] = 0
    np.testing.assert_array_equal(model.predict(rows), expected)


def test_columns_are_found_by_name(visits):
    model = CbrClassifier().fit(visits.drop(columns="relapse"), visits["relapse"])
    expected = model.predict_proba(visits)
    shuffled = visits[visits.columns[::-1]].assign(extra=[[1]] * 400).drop(columns="visit_id")
    np.testing.assert_array_equal(model.predict_proba(shuffled), expected)
    with pytest.raises(ValueError, match="no column `height`; did you mean `heigth`"):
        model.predict(visits.rename(columns={"height": "heigth"}))
    with pytest.raises(ValueError, match="row 3, column `height`"):
        model.predict(visits.assign(height=[170, 171, 172, "tall"] * 100))


LABELS = {
    "whole": np.array([7, -2, 30], np.int16),
    "floats": np.array([2.0, 1.0, 10.0]),
    "long": np.array([2**60 + 1, 2**60, 2**60 + 2]),
    "flags": np.array([True, False, False]),
    "text": np.array(["b", "a", "c"]),
    "digits": np.array(["10", "9", "1.0"], object),
    "padded": np.array([" <=50K", " >50K", " <=50K"], object),
    "dates": np.array(["2024-03-01", "2023-01-01", "2024-01-01"], "datetime64[D]"),
    "objects": np.array([datetime.date(2024, month, 1) for month in (3, 1, 2)]),
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", [CbrClassifier, StreamClassifier])
def test_classes_keep_their_type_and_are_sorted(kind, labels):
    codes = np.random.default_rng(0).integers(0, 3, 600)
    X, y = np.eye(3)[codes], LABELS[labels][codes]
    model = kind().fit(X, y)
    np.testing.assert_array_equal(model.classes_, np.unique(y), strict=True)
    np.testing.assert_array_equal(model.predict(X), y, strict=True)
    np.testing.assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)
    np.testing.assert_array_equal(model.answers(X)["prediction"], y)
    assert model.predict_one(dict(enumerate(X[0]))) == y[0]


def test_a_target_may_have_gaps_or_be_binned(visits):
    X, bands = visits[["dose", "height"]], pd.qcut(visits.level, 3)
    assert list(CbrClassifier().fit(X, bands).classes_) == list(bands.cat.categories)
    with pytest.warns(GlassboxWarning, match="skipped 40 rows without a target"):
        model = CbrClassifier().fit(X, bands.cat.codes.astype("Int64").mask(X.index < 40))
    np.testing.assert_array_equal(model.classes_, [0, 1, 2], strict=True)
    with pytest.raises(ValueError, match="`level` has 399 rows"):
        CbrRegressor().fit(X, visits.level[1:])


def test_a_target_may_be_any_array_of_pandas(visits):
    X, y = visits[["dose", "height"]], visits["relapse"]
    expected = CbrClassifier().fit(X, y, visits["patient_id"]).predict(X)
    groups = visits["patient_id"].astype("Int64").array
    for form in (y.array, pd.Categorical(y), pd.Index(y), y.to_frame()):
        np.testing.assert_array_equal(CbrClassifier().fit(X, form, groups).predict(X), expected)
    assert CbrRegressor().fit(X, visits["smokes"]).predict(X).mean() == pytest.approx(0.3, abs=0.1)


def test_merged_spellings_become_the_commonest(visits):
    y = visits["relapse"].mask(visits.index == 0, "YES")
    assert list(CbrClassifier().fit(visits[["dose"]], y).classes_) == ["no", "yes"]


def test_a_target_that_was_left_in_x_is_no_input(visits):
    with pytest.warns(GlassboxWarning, match="`level` is left out: it is the target"):
        model = CbrRegressor().fit(visits, visits["level"])
    assert "level" not in model.describe()["weights"]
    # Another column of the same name is an input like any other.
    model = CbrRegressor().fit(visits, visits["level"].shift(-1))
    assert "level" in model.describe()["weights"]
    assert model.quality(visits, visits["level"].shift(-1))["rows"] == 399


def test_a_target_in_another_order_gets_a_warning(visits):
    with pytest.warns(GlassboxWarning, match="matched to X by position"):
        CbrRegressor().fit(visits[["dose"]], visits["level"].sort_values())


def test_groups_are_held_out_however_they_are_given(visits):
    X, y = visits[["height", "weight"]].assign(noise=visits.level / 1000), visits["relapse"]
    learner = CbrClassifier(neighbours=1, weights="equal", scaling="none", revise=False)
    assert validate(learner, X, y)["accuracy"] > 0.95
    for found in (
        validate(learner, X, y, groups=visits["patient_id"].to_numpy()),
        validate(learner, X.assign(patient_id=visits["patient_id"]), y),
        validate(learner, X.set_index(visits["patient_id"]), y.to_numpy()),
    ):
        assert found["scheme"] == "grouped" and found["accuracy"] < 0.7
    # Even large groups are no input, since `predict` does not get them.
    assert len(learner.fit(X, y, groups=X.index // 40).predict(X)) == 400


def test_an_index_gives_time_and_keys_but_no_input(visits):
    by_time = visits.set_index(visits["seen"].rename(None))[["dose", "level"]]
    assert "forward" in validate(CbrRegressor(), by_time, "level")
    keyed = visits.set_index(["ward", "visit_id"])[["dose", "level"]]
    model = CbrRegressor().fit(keyed, "level")
    assert list(model.describe()["weights"]) == ["dose"]
    assert model.forget(["V0001", "V0002"])["cases"] == 398
    assert model.answers(keyed).index.equals(keyed.index)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_tables_come_back_as_the_kind_that_went_in(visits, form):
    frame = form(visits)
    answers = GranularRegressor().fit(frame, "level").answers(frame, explain=True)
    assert type(answers) is type(frame)
    assert pa.table(answers).column_names == [
        "prediction",
        "lower",
        "upper",
        "extrapolated",
        "explanation",
    ]
    assert type(BayesNet(linear=True).fit(frame).sample(3)) is type(frame)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_the_imputer_fills_gaps_and_changes_nothing_else(visits, form):
    gaps = np.arange(400) % 9 == 0
    frame = visits.assign(
        beds=(visits.level // 5).astype("Int32").mask(gaps),
        smokes=visits.smokes.astype("boolean").mask(np.roll(gaps, 1)),
        ward=visits.ward.astype("category"),
        seen=visits.seen.dt.tz_localize("Europe/Paris").mask(np.roll(gaps, 2)),
        height=visits.height.astype("float32").mask(np.roll(gaps, 3)),
    ).set_axis(np.arange(400)[::-1] if form is pd.DataFrame else pd.RangeIndex(400))
    given = form(frame)
    filled = BayesNetImputer(linear=True, include="seen").fit_transform(given)
    assert type(filled) is type(given)
    before, after = pa.table(given), pa.table(filled)
    assert after.schema.types == before.schema.types and before["beds"].null_count == 45
    for old, new in zip(before.columns, after.columns, strict=True):
        pairs = zip(old.to_pylist(), new.to_pylist(), strict=True)
        assert all(cell is not None and was in (None, cell) for was, cell in pairs)


def test_only_notes_that_matter_are_warnings(visits):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = CbrRegressor(time="seen").fit(visits.assign(name=visits.visit_id), "level")
    assert [note.left_out for note in model.notes_ if note.matters] == ["patient_id", "name"]
    assert [note.left_out for note in model.notes_ if not note.matters] == [
        "visit_id",
        "seen",
        None,
        None,
    ]
    assert "`include=` brings it back" in str(caught[1].message)
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert [note.matters for note in Fcm().fit(visits[["height", "weight"]]).notes_] == [False]


def test_pandas_works_without_pyarrow_and_the_rest_without_either():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "polars", "river", "pyspark"]))
import pandas, glassbox
frame = pandas.DataFrame({"size": [1, 2, 8, 9] * 9, "tint": ["a", None] * 18})
frame["kind"] = list("xxyy") * 9
print(*glassbox.StreamClassifier().fit(frame, "kind").answers(frame[1:3])["prediction"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "x y\n"


@pytest.mark.parametrize("kind", [datetime.datetime, datetime.time])
def test_equal_moments_in_other_zones_keep_their_own_clocks(kind):
    day = "2024-01-01T" if kind is datetime.datetime else ""
    tokyo, london = (kind.fromisoformat(day + clock) for clock in ("12:00+09:00", "03:00+00:00"))
    assert tokyo == london

    def read(*cells):
        return _columns._converted(cells, _columns.plain)

    assert read(tokyo, london) == read(tokyo) + read(london)
    assert read(tokyo) != read(london)
