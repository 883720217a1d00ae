"""Which rules hold in this stream right now?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from glassbox import _columns
from glassbox._core import Model
from glassbox._predictors import Cells, Classifier, Incremental, IntervalRegressor
from glassbox._river import RiverEstimator, register
from glassbox.results import Note, warn

Self = TypeVar("Self", bound="_Stream")

RESTARTS = (1, 10, 100, 1000)
"""After so many dicts, it is decided afresh which keys are inputs, and of what kind."""
OPENING_ROWS = RESTARTS[-1]


@dataclass(kw_only=True, repr=False, eq=False)
class _Stream(Incremental, RiverEstimator):
    max_rules: int | None = None
    delay: int = 0
    linear_terms: bool = True
    slow_weights: bool = False

    _method = "stream"
    _is_settled = False
    _unread_keys = 0.0

    def learn_one(self, x: Cells, y: Any) -> None:
        """Learn one row, given as a dict. A key that it lacks is a gap.

        The first 1,000 rows settle the columns: until then they are kept, and learned afresh after
        10, 100 and 1,000. A key that first comes after them is not read.
        """
        if not self._is_settled:
            return self._open(x, y)
        try:
            unread = self._learn_row(x, y)
        except ValueError:
            self.partial_fit(self._as_frame(x), [y])
            return None
        if unread > self._unread_keys:
            self._tell_of_new_keys(x)
        return None

    def _learn_row(self, x: Cells, y: Any) -> int:
        """Gives how many keys were not read."""
        return self._model.learn_one(x, y)

    def _adopt(self, model: Model, inputs: list[str], has_names: bool, library: str) -> None:
        super()._adopt(model, inputs, has_names, library)
        self._is_settled, self._unread_keys = True, len(inputs) - len(model.inputs)
        self.__dict__.pop("_opening", None)

    def partial_fit(
        self: Self, X: Any, y: Any = None, classes: Any = None, groups: Any = None
    ) -> Self:
        self._check_is_online()
        super().partial_fit(X, y, classes, groups)
        self._is_settled = True
        self.__dict__.pop("_opening", None)
        return self

    partial_fit.__doc__ = Incremental.partial_fit.__doc__

    def _check_is_online(self) -> None:
        if self.variant == "c45":
            raise ValueError('`variant="c45"` learns a whole table at once; call `fit`')

    def _open(self, x: Cells, y: Any) -> None:
        if _columns.plain(y) is None:
            return
        rows = self.__dict__.setdefault("_opening", [])
        row = (dict(x), y)
        if len(rows) + 1 in RESTARTS or not self.__sklearn_is_fitted__():
            self._restart([*rows, row])
        else:
            try:
                self._learn_row(x, y)
            except ValueError:
                self._restart([*rows, row])
        rows.append(row)
        if len(rows) < OPENING_ROWS:
            self._opening, self._is_settled = rows, False

    def _restart(self, rows: list[tuple[Cells, Any]]) -> None:
        self._check_is_online()
        keys = sorted({key for cells, _ in rows for key in cells}, key=str)
        X = {key: _objects([cells.get(key) for cells, _ in rows]) for key in keys}
        y, is_last = _columns.array_of([label for _, label in rows]), len(rows) >= OPENING_ROWS
        try:
            notes = self._learn(self._lesson(X, y, None), goes_on=True)
        except ValueError as error:
            # So few rows may hold nothing to learn from yet.
            if is_last or "no column to learn from" not in str(error):
                raise
            return
        warn(notes if is_last else [])

    def _tell_of_new_keys(self, x: Cells) -> None:
        known = [*self._inputs, self._model.target]
        new = [key for key in x if not self._model.input_of(key) and str(key) not in known]
        if new:
            self._unread_keys = math.inf
            warn([Note(f"`{new[0]}` is not read, nor is any key that the first rows lacked")])

    def _is_blank(self) -> bool:
        return not self.__sklearn_is_fitted__()

    def _as_frame(self, cells: Cells) -> dict[str, list[Any]]:
        return {name: [None] for name in self._model.inputs} | super()._as_frame(cells)


def _objects(cells: list[Any]) -> Any:
    return np.fromiter(cells, object, len(cells))


@dataclass(kw_only=True, repr=False, eq=False)
class StreamClassifier(_Stream, Classifier):
    """A few readable rules that follow a drifting stream, for scikit-learn and for river.

    Rows are learned in the order in which they come. `help(Estimator)` has the options that all
    estimators share.

    Parameters
    ----------
    max_rules : int
        The most rules to keep (32).
    delay : int, default 0
        How many rows late the labels come.
    linear_terms, centres : bool, default True
        Whether each number has a linear term, and whether moving centres may join the rules.
    slow_weights : bool, default False
        Always answer from the slow weights, for a model used long after its last label.
    variant : {"sdt", "c45"}
        The paper's streaming tree, with its `block_rows`; or one C4.5 tree, with its `pruning`.

    Examples
    --------
    >>> model = StreamClassifier()
    >>> for load in np.random.default_rng(0).uniform(0, 10, 500):
    ...     model.learn_one({"load": load}, "hot" if load > 7 else "cool")
    >>> model.predict_one({"load": 9.0})
    'hot'
    """

    centres: bool = True
    block_rows: int | None = None
    pruning: bool = True

    _multiclass = True

    def _learn_row(self, x: Cells, y: Any) -> int:
        if (label := self._labels.get(y)) is not None:
            return self._model.learn_one(x, label)
        label = _columns.text_of(y)
        unread = self._model.learn_one(x, label)
        if (code := self._model.class_of(label)) is not None:
            self._values.setdefault(self._model.classes[code], y)
            self._arrange_classes()
        return unread


@dataclass(kw_only=True, repr=False, eq=False)
class StreamRegressor(_Stream, IntervalRegressor):
    """The same rules for a number, with intervals.

    It takes `max_rules`, `delay`, `linear_terms` and `slow_weights` as `StreamClassifier` does,
    and the `coverage` of its intervals (0.9).

    >>> model = StreamRegressor()
    >>> for load in np.random.default_rng(0).uniform(0, 10, 2000):
    ...     model.learn_one({"load": load}, 3 * load)
    >>> round(model.predict_one({"load": 5.0}))
    15
    """

    coverage: float | None = None


register(StreamClassifier, StreamRegressor)
