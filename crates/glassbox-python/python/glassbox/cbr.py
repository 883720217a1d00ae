"""Which past cases are like this one, and what happened?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassbox import _columns
from glassbox._estimator import Name, listed
from glassbox._frames import Data
from glassbox._predictors import Classifier, Incremental, Regressor
from glassbox.results import Summary, summary_of


@dataclass(kw_only=True, repr=False, eq=False)
class _Cbr(Incremental):
    neighbours: int | None = None
    votes: str | None = None
    revise: bool | None = None
    distance: str | None = None
    scaling: str | None = None
    weights: str | Mapping[Name, float] | None = None
    clusters: int | None = None
    centre: float | None = None
    whole: bool = False
    reach: float | None = None

    _method = "cbr"

    def _options(self, data: Data) -> dict[str, Any]:
        options = super()._options(data)
        if isinstance(self.votes, str):
            options["votes"] = self.votes.replace("-", "_")
        if self.weights is not None and not isinstance(self.weights, str):
            given = [(data.name_of(name), weight) for name, weight in self.weights.items()]
            options["weights"] = {"given": given}
        return options

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]] | NDArray[np.int64]:
        """Each row's distances to its nearest cases, and their ids, nearest first.

        A case's id is its position in the rows that were fitted; later rows continue the count.
        By default there are as many as answer a row.
        """
        frame, learned = self._frame(self._data(X)), self.describe()
        width = min(learned["neighbours"] if n_neighbors is None else n_neighbors, learned["cases"])
        if width < 1:
            raise ValueError(f"`n_neighbors` is {n_neighbors}, but must be at least 1")
        distances, ids = self._model.neighbours(frame, width)
        ids = ids.reshape(-1, width)
        return (distances.reshape(-1, width), ids) if return_distance else ids

    def forget(self, keys: Any = None, *, ids: int | Iterable[int] | None = None) -> Summary:
        """Remove cases, by their keys or ids, and fit again so that no trace of them remains."""
        names = [_columns.text_of(key) for key in listed(keys)]
        summary = summary_of(self._fitted().forget(names, [int(one) for one in listed(ids)]))
        if isinstance(self, Classifier):
            self._arrange_classes()
        return summary


@dataclass(kw_only=True, repr=False, eq=False)
class CbrClassifier(_Cbr, Classifier):
    """Answers a class from the nearest cases, with learned weights, revised by curves.

    The model holds the training rows. `help(Estimator)` has the options that all estimators share.

    Parameters
    ----------
    neighbours : int
        The cases that answer a row. By default, the best by leave-one-out.
    votes : {"equal", "inverse", "inverse-square", "gentle", "exponential", "steep"}
        How a neighbour's vote falls with its distance. By default, the best by leave-one-out.
    revise : bool
        Whether a curve for each column revises the cases' answer, as it does by default.
    distance : {"manhattan", "euclidean"}
    scaling : {"standard", "range", "none"}
    weights : {"learned", "equal"} or dict
        A column that the dict does not name gets 1.
    variant : {"cbr", "c-cbr", "dmc-cbr", "adaptive"}
        The paper's three retrievals, in its setting; or the default model with clusters.
    clusters, centre, whole, reach
        The options of those retrievals.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = CbrClassifier().fit(X, y.map({0: "Barolo", 1: "Grignolino", 2: "Barbera"}))
    >>> model.predict(X.head(2))
    array(['Barolo', 'Barolo'], dtype=object)
    >>> model.kneighbors(X.head(2), 1, return_distance=False)
    array([[0],
           [1]])
    """


@dataclass(kw_only=True, repr=False, eq=False)
class CbrRegressor(_Cbr, Regressor):
    """Answers a number from the nearest cases. Its options are those of `CbrClassifier`.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = CbrRegressor().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.4
    True
    """
