"""The caller's tables, in and out."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array

from glassbox import _columns
from glassbox._core import Column, Table

Columns = list[tuple[str, Column]]


class Data:
    """A frame, an array, a dict of columns, or anything else that has Arrow's stream."""

    def __init__(self, source: Any) -> None:
        self.library = _columns.library_of(source)
        self._streamed: Columns | None = None
        if hasattr(source, "sparkSession"):
            raise TypeError("a Spark frame goes to the functions of `glassbox.spark`")
        if isinstance(source, np.ndarray) and source.dtype.names:
            source = {name: source[name] for name in source.dtype.names}
        labels: Sequence[Any] | None
        if self.library == "pandas" and getattr(source, "ndim", 0) == 2:
            labels = list(source.columns)
        elif isinstance(source, Mapping) and not hasattr(source, "tocsr"):  # or a sparse matrix
            labels = list(source)
        elif hasattr(source, "__arrow_c_stream__") and not _is_one_column(source):
            self._streamed = Column.of_stream(source)
            labels = [name for name, _ in self._streamed]
        else:
            self.library, source, labels = "numpy", _matrix(source), None
        self.source = source
        self.has_names = labels is not None
        self.has_text_names = labels is not None and all(isinstance(one, str) for one in labels)
        if labels is None:
            labels = [f"x{position}" for position in range(source.shape[1])]
        self.names = [str(label) for label in labels]
        self.index: Any = source.index if self.library == "pandas" else None

    def values(self, position: int) -> Any:
        """A column, in its library's own type."""
        if self.library == "pandas":
            return self.source.iloc[:, position]
        if self.library == "polars":
            return self.source.to_series(position)
        if isinstance(self.source, Mapping):
            return list(self.source.values())[position]
        return self.source.column(position) if self.has_names else self.source[:, position]

    def columns(self, wanted: Sequence[str] | None = None) -> Columns:
        """Its columns: only the `wanted`, if it has each of them once."""
        positions: Sequence[int] = range(len(self.names))
        if wanted is not None:
            names = set(wanted)
            found = [at for at, name in enumerate(self.names) if name in names]
            is_exact = len(found) == len(names) == len({self.names[at] for at in found})
            positions = found if found and is_exact else positions
        if self._streamed is not None:
            return [(self.names[at], self._streamed[at][1]) for at in positions]
        return [(self.names[at], _columns.column(self.values(at))) for at in positions]

    def index_columns(self) -> Columns:
        """The levels of a pandas index that have a name or hold dates."""
        columns: Columns = []
        for level, label in enumerate(() if self.index is None else self.index.names):
            values = self.index.get_level_values(level)
            is_time = values.dtype.kind == "M" or str(values.dtype).startswith("period")
            name = str(label) if label is not None else "index" if is_time else None
            if name is not None and name not in [*self.names, *dict(columns)]:
                columns.append((name, _columns.column(values)))
        return columns

    def name_of(self, column: Any) -> str:
        """The name of a column that is given by its name or its position."""
        if not isinstance(column, Integral) or str(column) in self.names:
            return str(column)
        if not -len(self.names) <= int(column) < len(self.names):
            raise ValueError(f"there is no column {column}, with n_features={len(self.names)}")
        return self.names[int(column)]


def _is_one_column(source: Any) -> bool:
    return hasattr(source, "to_frame") or hasattr(source, "num_chunks")


def _matrix(source: Any) -> NDArray[Any]:
    if isinstance(source, list | tuple):
        source = _columns.cells_of(source)
    is_plain = type(source) in (np.ndarray, np.ma.MaskedArray) and source.ndim == 2
    if is_plain and source.shape[1]:
        return np.asanyarray(source)
    checked = check_array(source, dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    return np.asarray(checked)


def arrays(table: Table) -> dict[str, NDArray[Any]]:
    return {parts["name"]: _columns.array_of_parts(parts) for parts in table.columns()}


def frame_of(columns: dict[str, NDArray[Any]], library: str, index: Any = None) -> Any:
    """A frame of a library. For NumPy, which has none, the dict itself."""
    if library == "numpy":
        return columns
    module = importlib.import_module(library)
    if library == "pandas":
        return module.DataFrame(columns, index=index, copy=False)
    series = {name: series_of(values, library) for name, values in columns.items()}
    return module.DataFrame(series) if library == "polars" else module.table(series)


def series_of(values: NDArray[Any], library: str) -> Any:
    module = importlib.import_module(library)
    if library == "pandas":
        return module.Series(values)
    if library == "pyarrow":
        return module.array(values, from_pandas=True)
    if values.dtype == object:
        return module.Series(values.tolist(), strict=False)
    return module.Series(values, nan_to_null=True)
