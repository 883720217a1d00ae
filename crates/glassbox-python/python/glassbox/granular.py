"""In what range will the value fall?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from glassbox._frames import Data
from glassbox._predictors import IntervalRegressor

Bounds = tuple[float | None, float | None]


def finite_ends(bounds: Bounds | None) -> list[float | None] | None:
    """An infinite end is no end."""
    return bounds and [None if end is None or math.isinf(end) else end for end in bounds]


@dataclass(kw_only=True, repr=False, eq=False)
class GranularRegressor(IntervalRegressor):
    """Readable fuzzy rules with calibrated prediction intervals.

    `help(Estimator)` has the options that all estimators share.

    Parameters
    ----------
    coverage : float
        The share of rows that intervals should cover: 0.9, but a variant is not calibrated.
    bounds : (low, high)
        What the target can be, where `None` is no limit. By default answers keep its sign, and
        stay within an end that rows pile up on.
    variant : {"gm", "case1", "case2", "case3"}
        One of the paper's models.
    granules, clusters, fuzzifier, overlap
        The options of those.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = GranularRegressor(coverage=0.8).fit(X[:300], y[:300])
    >>> lower, upper = model.predict_interval(X[300:]).T
    >>> bool(0.7 < y[300:].between(lower, upper).mean() < 0.9)
    True
    """

    coverage: float | None = None
    bounds: Bounds | None = None
    granules: int | None = None
    clusters: int | None = None
    fuzzifier: float | None = None
    overlap: float | None = None

    _method = "granular"

    def _options(self, data: Data) -> dict[str, Any]:
        return super()._options(data) | {"bounds": finite_ends(self.bounds)}
