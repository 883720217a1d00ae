"""What all estimators share: their options, reading the caller's data, and a model's verbs."""

from __future__ import annotations

import html
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, column_or_1d

from glassbox import _columns
from glassbox._core import Column, Frame, Learner, Model, Table
from glassbox._frames import Columns, Data, arrays, frame_of
from glassbox.results import Note, Report, Summary, notes_of, preformatted, summary_of, warn

if TYPE_CHECKING:
    from glassbox.spatial import _Map

Self = TypeVar("Self", bound="Estimator")
Name = str | int
Names = Name | Iterable[Name] | None

GROUPS = "groups"
"""The name of the column that `groups=` becomes."""


def listed(given: Any) -> list[Any]:
    """None, one or several of something."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [] if given is None else [given] if is_one else list(given)


def as_json(options: Mapping[str, Any]) -> str:
    """Options for Rust. One that is `None` has its default."""

    def simpler(value: Any) -> Any:
        return list(value) if isinstance(value, Iterable) else _columns.plain(value)

    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, float) and not np.isfinite(value):
            raise ValueError(f"`{name}` is {value}, but must be a finite number")
    return json.dumps(given, default=simpler, check_circular=False)


class Lesson(NamedTuple):
    """Data that is read and ready to learn from."""

    learner: Learner
    table: Table
    data: Data
    inputs: list[str]
    """The caller's columns, without the target."""
    target: str
    y: Any
    notes: list[Note]


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):
    """The options and verbs of every glassbox estimator.

    A column is given by its name or its position. An option that is `None` is chosen from the data.

    Parameters
    ----------
    variant : str
        Another model than the default, such as a paper's own.
    random_state : int, RandomState or None, default 0
        The seed. Equal seeds and rows give equal models, on any number of threads.
    progress : bool or callable, default False
        Show how far a long fit has got, or call this with the share that is done.
    key, group, time : column
        The column that names each row; that marks rows which belong together; that orders them in
        time. `"none"` says that there is no group or time.
    include, ignore : columns
        Columns to learn from although they look like identifiers or dates; columns not to read.
    categorical, numeric : columns
        Columns to read as categories; as numbers.
    missing : text or number, or several
        More cells that mean a gap.
    dates, decimal, spellings : str
        How to read text that is ambiguous: `"day-first"`, `"month-first"` or `"year-first"`;
        `"point"` or `"comma"`; `"merge"` or `"keep"`.

    Attributes
    ----------
    notes_ : list of Note
        What reading and fitting decided.
    """

    variant: str | None = None
    random_state: int | np.random.RandomState | None = 0
    progress: bool | Callable[[float], object] = False
    key: Name | None = None
    group: Name | None = None
    time: Name | None = None
    include: Names = None
    ignore: Names = None
    categorical: Names = None
    numeric: Names = None
    missing: str | float | Iterable[str | float] | None = None
    dates: str | None = None
    decimal: str | None = None
    spellings: str | None = None

    _method: ClassVar[str]
    _has_target: ClassVar[bool] = False
    _classifies: ClassVar[bool] = False

    # Fitting

    def fit(self: Self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from a frame or an array.

        `y` is the target, or the name of its column in `X`. `groups` marks rows that belong
        together, such as one patient's visits, and is never an input.
        """
        warn(self._learn(self._lesson(X, y, groups)))
        return self

    def _options(self, data: Data) -> dict[str, Any]:
        """The method's own."""
        shared = {field.name for field in fields(Estimator)} - {"variant"}
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name not in shared}

    def _map(self, data: Data) -> _Map | None:
        return None

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral) and int(self.random_state) >= 0:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _format(self) -> str:
        missing = [_columns.text_of(mark) for mark in listed(self.missing)]
        choices = {name: getattr(self, name) for name in ("dates", "decimal", "spellings")}
        return as_json({"missing": missing, **choices})

    def _target_column(self, y: Any) -> Column:
        is_flags = not self._classifies and str(getattr(y, "dtype", None)) == "bool"
        return _columns.column(np.asarray(y, float) if is_flags else y)

    def _learner(self, data: Data, target: str) -> Learner:
        options, place = as_json(self._options(data)), self._map(data)
        return Learner(self._method, options, target, self._classifies, self._seed(), place)

    def _lesson(self, X: Any, y: Any, groups: Any) -> Lesson:
        data, target = Data(X), ""
        columns, aside, notes = data.columns(), data.index_columns(), list[Note]()
        if self._has_target:
            if y is None:
                raise ValueError(
                    f"{type(self).__name__} requires y to be passed, but the target y is None"
                )
            target, y, notes = _target(data, y, [name for name, _ in aside])
            columns = [column for column in columns if column[0] != target]
        inputs = [name for name, _ in columns]
        columns += [(target, self._target_column(y))] if self._has_target else []
        given: dict[str, Any] = {
            option: [data.name_of(name) for name in listed(getattr(self, option))]
            for option in ("include", "ignore", "categorical", "numeric")
        }
        for role in ("key", "group", "time"):
            given[role] = None if getattr(self, role) is None else data.name_of(getattr(self, role))
        if groups is not None:
            if self.group is not None:
                raise ValueError("give `group=` or `groups=`, but not both")
            given["group"] = _unused(GROUPS, [target, *data.names, *dict(aside)])
            aside.append((given["group"], _columns.column(groups)))
        learner, frame = self._learner(data, target), Frame(columns + aside, self._format())
        table = learner.read(frame, as_json(given), [name for name, _ in aside])
        return Lesson(learner, table, data, inputs, target, y, notes + notes_of(table.notes()))

    def _learn(self, lesson: Lesson, goes_on: bool = False) -> list[Note]:
        try:
            model, more = lesson.learner.fit(lesson.table, goes_on, self._meter("fitting"))
        except ValueError as error:
            # scikit-learn looks for these words.
            error.args = (f"{error} (n_samples=1)",) if len(lesson.table) == 1 else error.args
            raise
        self._adopt(model, lesson.inputs, lesson.data.has_names, lesson.data.library)
        if not lesson.data.has_text_names:
            del self.feature_names_in_
        self.notes_ = lesson.notes + notes_of(model.notes(lesson.table) + more)
        return self.notes_

    def _adopt(self, model: Model, inputs: list[str], has_names: bool, library: str) -> None:
        """Take a model that was fitted on these columns, from a frame of a library."""
        self._model, self._inputs, self._has_names, self._library = (
            model,
            inputs,
            has_names,
            library,
        )
        self.n_features_in_ = len(inputs)
        self.feature_names_in_ = np.array(inputs, object)

    def _meter(self, verb: str) -> Callable[[float], object] | None:
        if callable(self.progress):
            return self.progress
        start, is_shown = time.monotonic(), False

        def show(share: float) -> None:
            nonlocal is_shown
            if is_shown := is_shown or time.monotonic() > start + 0.5:
                ending = "\n" if share == 1 else ""
                print(f"\r{verb} {share:4.0%}", end=ending, file=sys.stderr, flush=True)

        return show if self.progress else None

    # Using the model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call `fit` first")
        return self._model

    def _data(self, X: Any) -> Data:
        """Columns are found by name or, where either side has no names, by position."""
        model, data = self._fitted(), Data(X)
        if not data.has_names or not (self._has_names or set(model.inputs) <= set(data.names)):
            if len(data.names) != len(self._inputs):
                raise ValueError(
                    f"X has {len(data.names)} features, but {type(self).__name__} is expecting "
                    f"{len(self._inputs)} features as input"
                )
            if self._has_names:
                warn([Note(f"X has no names, so it is taken as {', '.join(self._inputs)}")])
            data.names = self._inputs
        return data

    def _frame(self, data: Data) -> Frame:
        """The columns that answering needs."""
        inputs = self._model.inputs
        index = [] if set(inputs) <= set(data.names) else data.index_columns()
        return Frame(data.columns(inputs) + index, self._format())

    def _labelled(self, data: Data, y: Any, groups: Any = None) -> tuple[Frame, Any]:
        """All columns, with the target and the index; and the target's values."""
        columns, target = data.columns() + data.index_columns(), self._model.target
        if target is not None and y is not None:
            y = _target(data, y, [])[1]
            columns = [column for column in columns if column[0] != target]
            columns.append((target, self._target_column(y)))
        elif target in data.names:
            y = data.values(data.names.index(target))
        more: Columns = [] if groups is None else [(GROUPS, _columns.column(groups))]
        return Frame(columns + more, self._format()), y

    def _matrix(self, X: Any, part: str, model: Model | None = None) -> NDArray[np.float64]:
        frame = self._frame(self._data(X))
        matrix, notes = (model or self._model).matrix(frame, part, *self._class_columns())
        warn(notes_of(notes))
        return matrix

    def _class_columns(self) -> tuple[list[int], int]:
        """The column of each of the model's classes, and how many columns there are."""
        return [], 0

    def _arrays(self, answers: Table) -> dict[str, NDArray[Any]]:
        return arrays(answers)

    def answers(self, X: Any, *, explain: bool = False) -> Any:
        """All that the command's `predict` writes, as the kind of frame that `X` is.

        Beside the answers it has `extrapolated`, which marks rows unlike training, and with
        `explain` a line on why. For an array it is a dict of columns.
        """
        data = self._data(X)
        table, notes = self._model.answers(self._frame(data), explain)
        warn(notes_of(notes))
        return frame_of(self._arrays(table), data.library, data.index)

    def explain(self, X: Any, row: int = 0) -> Summary:
        """Why one row gets its answer: the row at this position of `X`, or a dict of cells."""
        model = self._fitted()
        if _columns.library_of(X) == "pandas" and X.ndim == 1:
            X = X.to_dict()
        if isinstance(X, Mapping) and not any(np.ndim(cell) for cell in X.values()):
            return summary_of(model.explain(dict(X)))
        return summary_of(model.explain(self._frame(self._data(_one_row(X, row)))))

    def quality(self, X: Any, y: Any = None) -> Summary:
        """The command's `score`: every figure on these rows, with its baseline and its error."""
        return summary_of(self._fitted().score(self._labelled(self._data(X), y)[0]))

    def describe(self) -> Summary:
        """The rules, tree, weights or graph that were learned."""
        return summary_of(self._fitted().describe())

    def report(
        self, X: Any = None, y: Any = None, groups: Any = None, *, cases: bool = False
    ) -> Report:
        """One page about the model and, given rows, about its quality.

        If it may have learned from those rows, it is validated on them, which takes several fits.
        The page shows single rows only with `cases`.
        """
        frame = None if X is None else self._labelled(self._data(X), y, groups)[0]
        return Report(self._fitted().report(frame, as_json({"cases": cases})))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `glassbox.load` and the command open."""
        self._fitted().save(path)

    def to_dot(self) -> str:
        """A tree or a network in Graphviz's DOT language."""
        return self._fitted().to_dot()

    def __str__(self) -> str:
        return self.describe().text if self.__sklearn_is_fitted__() else repr(self)

    def _html_repr(self) -> str:
        """What a notebook shows."""
        if not self.__sklearn_is_fitted__():
            return str(super()._html_repr())
        notes = "".join(f"<li>{html.escape(note.text)}</li>" for note in self.notes_)
        heading = f"<b><code>{html.escape(repr(self))}</code></b>"
        return f"<div>{heading}{preformatted(str(self))}<ul>{notes}</ul></div>"


def _one_row(X: Any, row: int) -> Any:
    if isinstance(X, Mapping):
        return {name: _columns.taken(values, [row]) for name, values in X.items()}
    if not -len(X) <= row < len(X):
        raise IndexError(f"there is no row {row} among {len(X)}; rows count from 0")
    row %= len(X)
    return (X.iloc if _columns.library_of(X) == "pandas" else X)[row : row + 1]


def _unused(name: str, names: Iterable[str]) -> str:
    """A name that no model would take for one of the others."""
    used = {re.sub(r"[\s_]", "", other).lower() for other in names}
    while re.sub(r"[\s_]", "", name).lower() in used:
        name += "_y"
    return name


def _target(data: Data, y: Any, others: list[str]) -> tuple[str, Any, list[Note]]:
    """The target's name and values. If `data` has a column of that name, it is the target."""
    if isinstance(y, str):
        if y not in data.names:
            raise ValueError(f"y names the column `{y}`, which X does not have")
        return y, data.values(data.names.index(y)), []
    library = _columns.library_of(y)
    if len(getattr(y, "shape", ())) == 2 and library != "numpy" and y.shape[1] == 1:
        y = Data(y).values(0)
    elif library == "numpy" or len(getattr(y, "shape", ())) == 2:
        y = _columns.cells_of(y)
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
    notes, label = [], getattr(y, "name", None)
    name = label.strip() if isinstance(label, str) and label.strip() else "target"
    index: Any = getattr(y, "index", None) if library == "pandas" else None
    is_other = index is not None and data.index is not None and not index.equals(data.index)
    if is_other and len(index) == len(data.index) and index.isin(data.index).all():
        notes.append(Note("y has X's index in another order, and is matched to X by position"))
    if name in data.names and _are_equal(data.values(data.names.index(name)), y):
        return name, y, [*notes, Note(f"column `{name}` is left out: it is the target", name)]
    return _unused(name, [*data.names, *others]), y, notes


def _are_equal(one: Any, other: Any) -> bool:
    pairs = zip(
        *(_columns.taken(values, range(len(values))) for values in (one, other)), strict=False
    )
    return all(_columns.plain(own) == _columns.plain(given) for own, given in pairs)
