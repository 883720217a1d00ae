"""What classifiers and regressors share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from glassbox import _columns
from glassbox._core import Model, Table
from glassbox._estimator import Estimator, Lesson
from glassbox._frames import arrays
from glassbox.results import Note, Summary, notes_of, summary_of, warn

Self = TypeVar("Self", bound="Incremental")
Cells = dict[Any, Any]


class Predictor(Estimator):
    """An estimator that has a target."""

    _has_target = True

    def _is_blank(self) -> bool:
        """Whether it is asked for answers before it has learned anything, as river's models are."""
        return False

    def _as_frame(self, cells: Cells) -> dict[str, list[Any]]:
        """A row as a frame, whose reader also knows marks, units and formats, and words errors."""
        model = self._fitted()
        return {model.input_of(key) or str(key): [cell] for key, cell in cells.items()}

    def _meet_classes(self, table: Table, y: Any) -> None:
        """Note the classes of rows that were just learned."""


class Classifier(ClassifierMixin, Predictor):
    """An estimator of classes, which keep their own type."""

    _classifies = True

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. A row that cannot be answered has `None`, with a warning."""
        places = np.nan_to_num(self._matrix(X, "class")[:, 0], copy=False, nan=-1).astype(np.intp)
        return self._classes_at(places)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probabilities, in the order of `classes_`."""
        return self._matrix(X, "probabilities")

    def predict_one(self, x: Cells) -> Any:
        """The class of one row, given as a dict. A stream has `None` before its first label."""
        try:
            code = self._model.predict_one(x)
        except (AttributeError, TypeError, ValueError):
            return None if self._is_blank() else self.predict(self._as_frame(x)).tolist()[0]
        return None if code is None else self._by_code[code]

    def predict_proba_one(self, x: Cells) -> dict[Any, float]:
        """The probability of each class for one row, given as a dict."""
        try:
            return self._model.predict_proba_one(x, self._by_code)
        except (AttributeError, TypeError, ValueError):
            if self._is_blank():
                return {}
            shares = self.predict_proba(self._as_frame(x))[0]
            return dict(zip(self.classes_.tolist(), shares.tolist(), strict=True))

    def _lesson(self, X: Any, y: Any, groups: Any) -> Lesson:
        lesson = super()._lesson(X, y, groups)
        _check_classes(lesson.y)
        return lesson

    def _learn(self, lesson: Lesson, goes_on: bool = False) -> list[Note]:
        notes = super()._learn(lesson, goes_on)
        self._values.clear()
        self._meet_classes(lesson.table, lesson.y)
        return notes

    def _adopt(self, model: Model, inputs: list[str], has_names: bool, library: str) -> None:
        super()._adopt(model, inputs, has_names, library)
        self._values = dict(zip(model.classes, _columns.typed(model.classes), strict=True))
        self._declared: list[Any] = []
        self._arrange_classes()

    def _meet_classes(self, table: Table, y: Any) -> None:
        classes = self._model.classes
        for label, value in classes_of(table, self._model.target or "", y).items():
            if (code := self._model.class_of(label)) is not None:
                self._values.setdefault(classes[code], value)
        self._arrange_classes()

    def _declare(self, classes: Iterable[Any]) -> None:
        self._declared = list(_columns.cells_of(list(classes)))
        self._arrange_classes()

    def _arrange_classes(self) -> None:
        """Sort the classes as scikit-learn does. The model has them in an order of its own."""
        self._values = {label: self._values[label] for label in self._model.classes}
        own = list(self._values.values())
        every = list(dict.fromkeys([*own, *self._declared]))
        try:
            every.sort()
        except TypeError:
            every.sort(key=str)
        self.classes_ = _columns.array_of(every)
        places = {value: place for place, value in enumerate(every)}
        self._places = [places[value] for value in own]
        self._by_code = [_unboxed(value) for value in own]
        self._labels = dict(zip(self._by_code, self._values, strict=True))

    def _class_columns(self) -> tuple[list[int], int]:
        return self._places, len(self.classes_)

    def _classes_at(self, places: NDArray[np.intp]) -> NDArray[Any]:
        if len(places) and places.min() < 0:
            return _columns.array_of([*self.classes_, None])[places]
        return self.classes_[places]

    def _arrays(self, answers: Table) -> dict[str, NDArray[Any]]:
        parts = answers.columns()[0]
        places = dict(zip(self._values, self._places, strict=True))
        by_code = np.array([*(places[label] for label in parts["labels"]), -1])
        return arrays(answers) | {"prediction": self._classes_at(by_code[parts["values"]])}


def classes_of(table: Table, target: str, y: Any) -> dict[str, Any]:
    """For each class that was read from `y`, its value there."""
    firsts = table.first_rows(target)
    values = _columns.taken(y, [row for _, row in firsts])
    classes = {label: value for (label, _), value in zip(firsts, values, strict=True)}
    if any("spellings" in note["remedies"] for note in table.notes()):
        # Of spellings that were merged, the commonest is the one that the caller's metrics expect.
        counts = Counter(cell for cell in _columns.taken(y, range(len(y))) if isinstance(cell, str))
        usual = {cell.strip().casefold(): cell for cell, _ in reversed(counts.most_common())}
        if len({label.casefold() for label in classes}) == len(classes):
            return {label: usual.get(label.casefold(), value) for label, value in classes.items()}
    return classes


def _unboxed(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def _check_classes(y: Any) -> None:
    if "float" in str(getattr(y, "dtype", None) or y.type).lower().replace("double", "float"):
        numbers = _columns.taken(y, range(min(len(y), 10_000))).astype(float)
        if np.any(numbers % 1 > 0):
            raise ValueError(
                "Unknown label type: y is continuous; use a regressor, or give its classes as text"
            )


class Regressor(RegressorMixin, Predictor):
    """An estimator of a number."""

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's prediction. A row that cannot be answered has NaN, with a warning."""
        return self._matrix(X, "number")[:, 0]

    def predict_one(self, x: Cells) -> float:
        """The prediction for one row, given as a dict. A stream has 0 before its first value."""
        try:
            return self._model.predict_one(x) or 0.0
        except (AttributeError, TypeError, ValueError):
            return 0.0 if self._is_blank() else float(self.predict(self._as_frame(x))[0])


class IntervalRegressor(Regressor):
    """A regressor that also says in what range the value will fall."""

    def predict_interval(self, X: Any, coverage: float | None = None) -> NDArray[np.float64]:
        """Each row's lower and upper bound, for this share of rows or else the fitted one."""
        model = None if coverage is None else self._fitted().with_coverage(coverage)
        return self._matrix(X, "bounds", model)


class Incremental(Predictor):
    """A predictor that goes on learning."""

    def partial_fit(
        self: Self, X: Any, y: Any = None, classes: Iterable[Any] | None = None, groups: Any = None
    ) -> Self:
        """Learn from more rows. The first call is a fit, which settles the columns.

        New classes may come at any time. Any that `classes` names have a probability from the
        start, which is 0 until they come. After an error the model is as it was.
        """
        if self.__sklearn_is_fitted__():
            frame, y = self._labelled(self._data(X), y, groups)
            table = self._model.read_update(frame)
            if self._classifies:
                _check_classes(y)
            summary = summary_of(self._model.update(table, "{}"))
            self._meet_classes(table, y)
            notes = notes_of(table.notes()) + _remarks(summary)
        else:
            notes = self._learn(self._lesson(X, y, groups), goes_on=True)
        if classes is not None and isinstance(self, Classifier):
            self._declare(classes)
        warn(notes)
        return self


def _remarks(update: Summary) -> list[Note]:
    """An update's notes are the lines after its first."""
    return [Note(line) for line in update.text.splitlines()[1:]]
