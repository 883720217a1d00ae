"""What is likely given what I see, and what changed?"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import DensityMixin, OneToOneFeatureMixin, TransformerMixin

from glassbox import _core, _filling
from glassbox._estimator import Estimator, Name, as_json, listed
from glassbox._frames import Data, arrays, frame_of
from glassbox.results import Note, Summary, notes_of, summary_of, warn

Edges = Iterable[tuple[Name, Name]]
Known = Mapping[str, Any] | None


class _Told(NamedTuple):
    values: list[tuple[str, Any]]
    forced: list[str]
    ranges: list[tuple[str, Any]]


def _told(given: Known, do: Known) -> _Told:
    given, do = dict(given or {}), dict(do or {})
    if twice := given.keys() & do.keys():
        raise ValueError(f"`{twice.pop()}` is both in `given` and in `do`")
    if do:
        caution = "only if the edges are causes, which learned edges need not be"
        warn([Note(f"`do=` tells what an intervention does {caution}")])
    ranges = {name: ends for name, ends in given.items() if isinstance(ends, tuple)}
    values = {name: value for name, value in (given | do).items() if name not in ranges}
    return _Told(list(values.items()), list(do), list(ranges.items()))


@dataclass(kw_only=True, repr=False, eq=False)
class _Network(Estimator):
    edges: Edges | None = None
    required: Edges | None = None
    forbidden: Edges | None = None
    max_parents: int | None = None
    pooling: bool = True
    linear: bool = False
    components: int | None = None

    _method = "bn"

    def _options(self, data: Data) -> dict[str, Any]:
        options = super()._options(data)
        for option in ("edges", "required", "forbidden"):
            if options[option] is not None:
                options[option] = [list(map(data.name_of, edge)) for edge in options[option]]
        return options

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Each row's log-density. To rank odd rows, use the `oddness` of `answers`."""
        return self._matrix(X, "log_density")[:, 0]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-density of the rows that can be answered."""
        return float(np.nanmean(self.score_samples(X)))

    def predict_column(self, X: Any, target: str, coverage: float | None = None) -> Any:
        """Predict one column from the rest of each row, as the kind of frame that `X` is.

        A category comes with its probabilities, and a number with an interval (0.9).
        """
        data = self._data(X)
        table, notes = self._model.answers(self._frame(data), target=target, coverage=coverage)
        warn(notes_of(notes))
        return frame_of(arrays(table), data.library, data.index)

    def impute(self, X: Any) -> Any:
        """A copy of `X` with each gap filled from the rest of its row."""
        data = self._data(X)
        given, whole, unresolved = _core.impute(self._model, self._frame(data))
        if unresolved:
            cause = "their other cells are too unlikely for a sound answer"
            warn([Note(f"gaps remain in {unresolved} of the rows: {cause}")])
        return _filling.filled(data, given, whole)

    def query(
        self,
        target: str | Iterable[str] | None = None,
        given: Known = None,
        *,
        do: Known = None,
        joint: bool = False,
        likeliest: bool = False,
        density: int | None = None,
    ) -> Summary:
        """Infer columns from what is known: by default, each one that is not given.

        `given` has values, or ranges such as `(80, None)`, whose ends count. `do` has values that
        are set from outside. `joint` gives the probability of each combination of categories,
        `likeliest` the likeliest one, and `density` each number's density at so many points.
        """
        told = _told(given, do)
        fields = _core.query(self._fitted(), told, listed(target), joint, likeliest, density)
        return summary_of(fields)

    def sample(
        self, rows: int = 1, given: Known = None, *, do: Known = None, seed: int | None = None
    ) -> Any:
        """Draw rows, as the kind of frame that was fitted. The seed is by default the model's."""
        seed = self._seed() if seed is None else seed
        table, notes = _core.sample(self._fitted(), _told(given, do), rows, seed)
        warn(notes_of(notes))
        if not self._has_names:
            return np.column_stack(list(arrays(table).values()))
        return frame_of(arrays(table), self._library)

    def detect(self, X: Any, groups: Any = None) -> Summary:
        """Which nodes have changed in a batch, whose rows are in order of time."""
        return summary_of(_core.detect(self._fitted(), self._batch(X, groups)))

    def update(
        self,
        X: Any,
        groups: Any = None,
        *,
        changed: str | Iterable[str] | None = None,
        iterations: int | None = None,
    ) -> Summary:
        """Refit the nodes that have changed in a batch. The last two options are for `em-hs`."""
        options = {"changed": listed(changed), "iterations": iterations, "seed": self._seed()}
        return summary_of(self._fitted().update(self._batch(X, groups), as_json(options)))

    def to_bif(self) -> str:
        """A network of categories in the Bayesian Interchange Format."""
        return self._fitted().to_bif()

    def _batch(self, X: Any, groups: Any) -> _core.Table:
        return self._model.read_update(self._labelled(self._data(X), None, groups)[0])


@dataclass(kw_only=True, repr=False, eq=False)
class BayesNet(DensityMixin, _Network):
    """A learned network of Gaussian mixtures over all columns.

    `help(Estimator)` has the options that all estimators share.

    Parameters
    ----------
    edges : list of (parent, child)
        The whole graph. By default it is learned.
    required, forbidden : list of (parent, child)
        Edges that a learned graph must have, and must not have.
    max_parents : int
        The most that the search gives a node (12).
    pooling : bool, default True
        Without it the model is smaller, and fits a little worse.
    linear : bool, default False
        Make each number a linear regression on its parents: quick, and a worse fit to most tables.
    variant : {"em-hs"}
        The paper's method, with so many `components` at each node (2).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True)
    >>> flowers = iris.data.assign(species=iris.target_names[iris.target])
    >>> network = BayesNet().fit(flowers)
    >>> network.query("species", {"petal length (cm)": 1.4})["species"]["likeliest"]
    'setosa'
    """

    score = _Network.score


@dataclass(kw_only=True, repr=False, eq=False)
class BayesNetImputer(OneToOneFeatureMixin, TransformerMixin, _Network):
    """Fills each gap from the rest of its row. It has the options and verbs of `BayesNet`.

    >>> load = np.random.default_rng(0).uniform(0, 10, 200)
    >>> imputer = BayesNetImputer().fit(np.column_stack([load, 2 * load + np.sin(50 * load)]))
    >>> imputer.transform([[5.0, np.nan]]).round()
    array([[ 5., 10.]])
    """

    def transform(self, X: Any) -> Any:
        """A copy of `X` with its gaps filled. Its columns keep their order and their types."""
        return self.impute(X)
