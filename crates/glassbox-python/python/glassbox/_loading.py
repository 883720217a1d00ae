"""Opening a model file as its estimator."""

from __future__ import annotations

import importlib.util
import os
from typing import Any

from glassbox._core import Model
from glassbox._estimator import Estimator
from glassbox.bn import BayesNet
from glassbox.cbr import CbrClassifier, CbrRegressor
from glassbox.clusters import Fcm, Gmm
from glassbox.granular import GranularRegressor
from glassbox.results import notes_of
from glassbox.spatial import SpatialClassifier, SpatialRegressor
from glassbox.stream import StreamClassifier, StreamRegressor

KINDS: dict[str, tuple[type[Estimator], str | None]] = {
    "cbr": (CbrClassifier, None),
    "cbr/regression": (CbrRegressor, None),
    "stream": (StreamClassifier, None),
    "stream/regression": (StreamRegressor, None),
    "stream/sdt": (StreamClassifier, "sdt"),
    "stream/c45": (StreamClassifier, "c45"),
    "granular": (GranularRegressor, None),
    "granular/ifcm": (GranularRegressor, None),
    "granular/fcm": (Fcm, None),
    "spatial": (SpatialClassifier, None),
    "spatial/regression": (SpatialRegressor, None),
    "spatial/id3": (SpatialClassifier, None),
    "bn": (BayesNet, None),
    "bn/em-hs": (BayesNet, "em-hs"),
    "bn/gmm": (Gmm, None),
}
"""For each kind of model file, its estimator, and its variant where the kind tells that."""


def load(source: str | os.PathLike[str] | bytes) -> Any:
    """Open a model file, its bytes, or a BIF file, as a fitted estimator.

    A file holds its classes as text, so they become bools or whole numbers if they all spell such.
    It does not hold the estimator's options, which are the defaults: a pickle keeps both.

    >>> import tempfile
    >>> model = CbrClassifier().fit([[0.1], [0.2], [0.8], [0.9]], [0, 0, 1, 1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/a.model")
    ...     load(f"{folder}/a.model").predict([[0.85]])
    array([1])
    """
    model = Model(bytes(source)) if isinstance(source, bytes | bytearray) else Model.load(source)
    kind, variant = KINDS[model.kind]
    estimator, notes = kind(variant=variant), notes_of(model.notes(None))
    if model.coordinates is not None:
        names, are_degrees = model.coordinates
        options = ("lon", "lat") if are_degrees else ("x", "y")
        estimator.set_params(**dict(zip(options, names, strict=True)))
    seen = {*model.inputs, *(note.left_out for note in notes if note.left_out)}
    of_array = [f"x{position}" for position in range(len(seen))]
    has_names = seen != set(of_array)
    library = "pandas" if importlib.util.find_spec("pandas") else "numpy"
    estimator._adopt(model, model.inputs if has_names else of_array, has_names, library)
    estimator.notes_ = notes
    if not has_names:
        del estimator.feature_names_in_
    return estimator
