"""The two clusterings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin

from glassbox._core import Model, Table
from glassbox._estimator import Estimator, Lesson
from glassbox._frames import Data
from glassbox.results import Note


@dataclass(kw_only=True, repr=False, eq=False)
class _Clustering(ClusterMixin, Estimator):
    clusters: int = field(default=3, kw_only=False)
    iterations: int | None = None
    tolerance: float | None = None

    def _options(self, data: Data) -> dict[str, Any]:
        if self.variant is not None:
            raise ValueError(f"{type(self).__name__} has no variants")
        return super()._options(data)

    def _adopt(self, model: Model, inputs: list[str], has_names: bool, library: str) -> None:
        super()._adopt(model, inputs, has_names, library)
        learned = self.describe()
        self.cluster_centers_, self.n_iter_ = np.array(learned["centres"]), learned["iterations"]

    def _learn(self, lesson: Lesson, goes_on: bool = False) -> list[Note]:
        # Every fit with the default fuzzifier tells of it.
        self.notes_ = [
            note._replace(matters=note.matters and "the fuzzifier chosen" not in note.text)
            for note in super()._learn(lesson, goes_on)
        ]
        memberships, _ = self._model.matrix(self._frame(lesson.data), "memberships", [], 0)
        self.labels_ = _likeliest(memberships)
        return self.notes_

    def _arrays(self, answers: Table) -> dict[str, NDArray[Any]]:
        columns = super()._arrays(answers)
        if not np.isnan(columns["cluster"]).any():
            columns["cluster"] = columns["cluster"].astype(np.int64)
        return columns

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Each row's cluster, counted from 0, or -1 if it has none.

        `answers` and `explain` count from 1, as the command does.
        """
        return _likeliest(self.predict_proba(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """How far each row belongs to each cluster."""
        return self._matrix(X, "memberships")


def _likeliest(memberships: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.where(np.isnan(memberships[:, 0]), -1, memberships.argmax(axis=1))


@dataclass(kw_only=True, repr=False, eq=False)
class Fcm(_Clustering):
    """Fuzzy c-means, on the columns of numbers.

    `help(Estimator)` has the options that all estimators share.

    Parameters
    ----------
    clusters : int, default 3
    iterations, tolerance
        When to stop. A tolerance of 0 runs every iteration.
    fuzzifier : float
        How soft the clusters are, above 1. By default 2, or less where the centres would collapse.
    standardised : bool, default False
        Measure each column in its standard deviations, not in its own units.

    Examples
    --------
    >>> rows = [[0.0, 0.1], [0.2, 0.0], [5.0, 5.1], [5.2, 4.9]]
    >>> np.bincount(Fcm(2).fit_predict(rows))
    array([2, 2])
    """

    fuzzifier: float | None = None
    standardised: bool = False

    _method = "fcm"

    def score(self, X: Any, y: Any = None) -> float:
        """The opposite of the objective, so that more is better."""
        return -float(self.quality(X)["objective"])


@dataclass(kw_only=True, repr=False, eq=False)
class Gmm(_Clustering):
    """A Gaussian mixture, on the columns of numbers, with the first three options of `Fcm`.

    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> Gmm(3).fit(X).predict_proba(X).shape
    (150, 3)
    """

    _method = "gmm"

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Each row's log-density."""
        return self._matrix(X, "log_density")[:, 0]

    def score(self, X: Any, y: Any = None) -> float:
        """The rows' mean log-density."""
        return float(self.score_samples(X).mean())
