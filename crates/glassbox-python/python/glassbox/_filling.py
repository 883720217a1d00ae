"""Putting a network's values into the gaps of the caller's table, whose types stay."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glassbox import _columns
from glassbox._core import Table
from glassbox._frames import Data, series_of

if TYPE_CHECKING:
    from glassbox._core import _Parts


def filled(data: Data, given: Table, whole: Table) -> Any:
    """A copy of `data`. `given` is the network's columns of it, and `whole` those without gaps."""
    replaced, names = {}, [name.strip() for name in data.names]
    for before, after in zip(given.columns(), whole.columns(), strict=True):
        gaps = _gaps(before) & ~_gaps(after)
        if gaps.any():
            position = names.index(before["name"])
            replaced[position] = _filled_column(data.values(position), gaps, after)
    source = data.source
    match data.library:
        case "pandas":
            source = source.copy()
            for position, values in replaced.items():
                source.isetitem(position, values)
            return source
        case "polars":
            named = (values.alias(data.names[at]) for at, values in replaced.items())
            return source.with_columns(*named)
        case "pyarrow":
            for position, values in replaced.items():
                source = source.set_column(position, data.names[position], values)
            return source
    if isinstance(source, Mapping):
        return {name: replaced.get(at, values) for at, (name, values) in enumerate(source.items())}
    are_alike = all(values.dtype.kind == source.dtype.kind for values in replaced.values())
    are_numbers = source.dtype.kind in "iu" and not are_alike
    source = np.array(source, None if are_alike else float if are_numbers else object)
    for position, values in replaced.items():
        source[:, position] = values
    return source


def _gaps(parts: _Parts) -> NDArray[np.bool_]:
    values = parts["values"]
    return np.isnan(values) if values.dtype.kind == "f" else values < 0


def _filled_column(values: Any, gaps: NDArray[np.bool_], whole: _Parts) -> Any:
    """The column in its own type, unless that cannot hold the values."""
    if whole["kind"] in ("category", "flag"):
        cells = _categories(values, gaps, whole)
    else:
        cells = _columns.array_of_parts(whole)
    known = _columns.taken(values, np.flatnonzero(~gaps)[:100].tolist())
    is_text = whole["kind"] in ("number", "date") and any(isinstance(one, str) for one in known)
    is_whole = cells.dtype.kind != "f" or bool(np.all(cells % 1 == 0))
    library = _columns.library_of(values)
    if library == "numpy":
        return cells
    dtype = values.type if library == "pyarrow" else values.dtype
    series = series_of(cells, library)
    if is_text or not len(known) or ("int" in str(dtype).lower() and not is_whole):
        return series.array if library == "pandas" else series
    if library == "pandas":
        return _as_pandas(series, values, gaps)
    if library == "pyarrow" and sys.modules["pyarrow"].types.is_dictionary(dtype):
        series = series.cast(dtype.value_type).dictionary_encode()
    return series.cast(dtype)


def _categories(values: Any, gaps: NDArray[np.bool_], whole: _Parts) -> NDArray[Any]:
    """The cells that were given, and in each gap the value that its category has among them."""
    codes, cells = whole["values"], _columns.taken(values, range(len(gaps))).astype(object)
    seen, first = np.unique(codes[~gaps], return_index=True)
    own = dict(zip(seen.tolist(), cells[~gaps][first], strict=True))
    is_text = any(isinstance(value, str) for code, value in own.items() if code >= 0)
    spelled = whole["labels"] if is_text else _columns.typed(whole["labels"])
    choices = [own.get(code, value) for code, value in enumerate(spelled)]
    cells[gaps] = _columns.decoded(choices, codes[gaps])
    return cells


def _as_pandas(series: Any, given: Any, gaps: NDArray[np.bool_]) -> Any:
    dtype, array = given.dtype, given.array.copy()
    if getattr(dtype, "tz", None) is not None:
        series = series.dt.tz_localize("UTC").dt.tz_convert(dtype.tz)
    elif dtype.kind == "m":
        series = sys.modules["pandas"].to_timedelta(series, unit="D")
    elif dtype.name == "category":
        new = [value for value in series[gaps].unique() if value not in dtype.categories]
        array = array.add_categories(new)
    array[gaps] = series[gaps].astype(array.dtype if dtype.name == "category" else dtype).array
    return array
