"""What class or number is at this place, and why?"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glassbox import _core
from glassbox._estimator import Name
from glassbox._frames import Data
from glassbox._predictors import Classifier, IntervalRegressor, Predictor
from glassbox.granular import Bounds, finite_ends


class _Map(NamedTuple):
    names: list[str]
    are_degrees: bool
    layers: list[tuple[str, str]]
    barriers: list[str]


@dataclass(kw_only=True, repr=False, eq=False)
class _Located:
    x: Name | None = None
    y: Name | None = None
    lon: Name | None = None
    lat: Name | None = None

    def _place(self, data: Data) -> _Map:
        planar, degrees = [self.x, self.y], [self.lon, self.lat]
        if planar == degrees == [None, None] and not data.has_text_names:
            planar = [data.names[0], 1]
        for given, other in ((planar, degrees), (degrees, planar)):
            if None not in given and other == [None, None]:
                return _Map([data.name_of(name) for name in given], given is degrees, [], [])
        raise ValueError(
            "name the coordinates: `x=` and `y=` on a plane, or `lon=` and `lat=` in degrees"
        )


def _geojson(shapes: Any) -> str:
    """A file's path, a dict, anything with `__geo_interface__`, or several shapes."""
    if isinstance(shapes, str | os.PathLike):
        return Path(shapes).read_text("utf-8")
    return json.dumps(_geometry(shapes), default=lambda array: array.tolist())


def _geometry(shapes: Any) -> Any:
    shapes = getattr(shapes, "__geo_interface__", shapes)
    if not isinstance(shapes, Iterable) or isinstance(shapes, str):
        raise TypeError(f"a {type(shapes).__name__} is no shape: it has no `__geo_interface__`")
    if not isinstance(shapes, Mapping):
        parts = [_geometry(part) for part in shapes if part is not None]
        return {"type": "GeometryCollection", "geometries": parts}
    if "features" in shapes:
        return {**shapes, "features": [_bare(feature) for feature in shapes["features"]]}
    return _geometry([shapes["geometry"]]) if "geometry" in shapes else dict(shapes)


def _bare(feature: Mapping[str, Any]) -> dict[str, Any]:
    """Without its properties, which JSON may not be able to hold."""
    return {"type": "Feature", "geometry": feature.get("geometry")}


@dataclass(kw_only=True, repr=False, eq=False)
class _Spatial(_Located, Predictor):
    layers: Mapping[str, Any] | None = None
    barriers: Any = None
    leaves: int | None = None
    axis_tests: bool = False

    _method = "spatial"

    def _options(self, data: Data) -> dict[str, Any]:
        of_map = ("x", "y", "lon", "lat", "layers", "barriers")
        return super()._options(data) | dict.fromkeys(of_map)

    def _map(self, data: Data) -> _Map:
        if not isinstance(self.layers, Mapping | None):
            raise TypeError('`layers` must name each layer, as in `{"roads": roads}`')
        layers = [(name, _geojson(shapes)) for name, shapes in (self.layers or {}).items()]
        barriers = [] if self.barriers is None else [_geojson(self.barriers)]
        return self._place(data)._replace(layers=layers, barriers=barriers)


@dataclass(kw_only=True, repr=False, eq=False)
class SpatialClassifier(_Spatial, Classifier):
    """One tree with tests on place, corrected by the nearest rows.

    The model holds the training rows' places. `help(Estimator)` has the options that all
    estimators share.

    Parameters
    ----------
    x, y, lon, lat : column
        The coordinates: `x` and `y` on a plane, or `lon` and `lat` in degrees. For an array, the
        default is its first two columns, on a plane.
    layers : dict
        Shapes whose distance the tree may test, by name, in the same coordinates. Each is anything
        with `__geo_interface__`, a list of such, a GeoJSON dict, or the path of a GeoJSON file.
    barriers : shapes
        Lines or polygons beyond which a row is no neighbour.
    leaves : int
        The most leaves (64).
    axis_tests : bool, default False
        Test one column at a time: no shapes and no sums.
    variant : {"rules", "forest", "id3", "euclidean", "distribution"}
        The tree alone; the mean of many large trees; or one of the paper's three.
    gain_ratio : bool, default False
        For the paper's trees.

    Examples
    --------
    >>> places = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    >>> cover = np.where(np.hypot(*places.T) < 0.5, "lake", "land")
    >>> SpatialClassifier().fit(places, cover).predict([[0, 0], [0.9, 0.9]])
    array(['lake', 'land'], dtype='<U4')
    """

    gain_ratio: bool = False


@dataclass(kw_only=True, repr=False, eq=False)
class SpatialRegressor(_Spatial, IntervalRegressor):
    """A tree with linear leaves, kriging of what remains, and intervals.

    It takes the options of `SpatialClassifier`, with `"rules"` as its one variant, and the
    `coverage` and `bounds` of `GranularRegressor`.

    >>> places = np.random.default_rng(0).uniform(0, 3, (500, 2))
    >>> model = SpatialRegressor().fit(places, np.sin(places).sum(axis=1))
    >>> model.predict([[1.5, 1.5]]).round(1)
    array([2.])
    """

    coverage: float | None = None
    bounds: Bounds | None = None

    def _options(self, data: Data) -> dict[str, Any]:
        return super()._options(data) | {"bounds": finite_ends(self.bounds)}


@dataclass(eq=False)
class BlockedFolds(_Located):
    """A splitter that holds out whole blocks of the map, to show how a model does at new places.

    It takes coordinates as `SpatialClassifier` does. A row that lacks one is in no fold.

    >>> from sklearn.model_selection import cross_val_score
    >>> places = np.random.default_rng(0).uniform(0, 3, (300, 2))
    >>> heights = np.sin(places).sum(axis=1)
    >>> cross_val_score(SpatialRegressor(), places, heights, cv=BlockedFolds(4)).shape
    (4,)
    """

    n_splits: int = 5

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many folds there are."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """For each fold, the positions of the rows to learn from, and of those to test on."""
        data = Data(X)
        place = self._place(data)
        frame = _core.Frame(data.columns(place.names), "{}")
        for train, test in _core.blocked_folds(frame, place, self.n_splits):
            yield train.astype(np.intp), test.astype(np.intp)
