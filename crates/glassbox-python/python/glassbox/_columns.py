"""The caller's columns and cells, in and out. No library of frames is imported here."""

from __future__ import annotations

import datetime
import decimal
import functools
import sys
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glassbox._core import Column

if TYPE_CHECKING:
    from glassbox._core import _Parts

DAY = datetime.timedelta(days=1)


def library_of(data: Any) -> str:
    """`pandas`, `polars` or `pyarrow`; or `numpy` for anything else."""
    modules = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow") if name in modules), "numpy")


def plain(cell: Any) -> Any:
    """A cell as `None`, a bool, an int, a float or text. A nested value stays as it is."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.char}8[us]").item()
    elif isinstance(cell, np.float32 | np.float16):
        cell = float(str(cell))
    elif isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, decimal.Decimal):
        cell = int(cell) if cell.is_finite() and cell % 1 == 0 else float(cell)
    match cell:
        case float():
            return None if cell != cell else float(cell)
        case None | int() | str():
            return cell
        case _ if type(cell).__name__ in ("NAType", "NaTType"):
            return None
        case datetime.date():
            return cell.isoformat()
        case datetime.time():
            midnight = datetime.datetime.min
            return (datetime.datetime.combine(midnight, cell, None) - midnight) / DAY
        case datetime.timedelta():
            return cell / DAY
        case _ if isinstance(cell, Collection | complex) or hasattr(cell, "__geo_interface__"):
            return cell
    return str(cell)


def text_of(cell: Any) -> str:
    """A class or a key as a model spells it. A gap is empty."""
    match cell := plain(cell):
        case None:
            return ""
        case bool():
            return str(cell).lower()
        case float() if cell.is_integer():
            return str(int(cell))
    return str(cell)


def typed(labels: Sequence[str]) -> list[Any]:
    """Labels as the bools or whole numbers that they all spell, or else as text."""
    if all(label.lower() in ("true", "false") for label in labels):
        flags = [label.lower() == "true" for label in labels]
        return flags if len(set(flags)) == len(labels) else list(labels)
    are_digits = all(label.removeprefix("-").isdecimal() and len(label) < 19 for label in labels)
    if are_digits and all(str(int(label)) == label for label in labels):
        return [int(label) for label in labels]
    return list(labels)


def array_of(values: Sequence[Any]) -> NDArray[Any]:
    """Values in an array of their own type, or of objects if NumPy would change them."""
    if all(isinstance(value, np.generic | int | float) for value in values):
        return np.array(values)
    return np.fromiter(values, object, len(values))


def decoded(values: Sequence[Any], codes: NDArray[Any]) -> NDArray[Any]:
    """The value at each code, and `None` at -1."""
    return array_of([*values, None] if (codes < 0).any() else values)[codes]


def array_of_parts(parts: _Parts) -> NDArray[Any]:
    """A column that a model made."""
    values = parts["values"]
    if parts["kind"] == "number":
        return values
    if parts["kind"] == "date":
        # A float of days holds a time of ours to within ten microseconds.
        return (np.round(values * 86_400e5) * 10).astype("datetime64[us]")
    if parts["kind"] == "flag" and not len(values):
        return values.astype(bool)
    return decoded(typed(parts["labels"]), values)


def taken(values: Any, rows: Sequence[int]) -> NDArray[Any]:
    """Some cells of a column, in their own type."""
    positions = np.array(rows, np.intp)
    match library_of(values):
        case "pandas":
            return np.asarray(values.take(positions))
        case "polars":
            return np.asarray(values.gather(positions))
        case "pyarrow":
            return np.asarray(values.take(positions).to_numpy(zero_copy_only=False))
    return cells_of(values)[positions]


def cells_of(values: Any) -> NDArray[Any]:
    """A list or the like as an array, without turning its numbers and gaps into text."""
    array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        return np.array(values, object)
    return array


def column(values: Any) -> Column:
    """Any kind of column, over its own memory where its type allows."""
    match library_of(values):
        case "pandas":
            return _of_pandas(values)
        case "polars":
            return Column.of_stream(values.to_frame())[0][1]
        case "pyarrow":
            return Column.of_stream(sys.modules["pyarrow"].table({"": values}))[0][1]
    values = cells_of(values)
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, but its shape is {values.shape}")
    if isinstance(values, np.ma.MaskedArray):
        return _of_array(values.data, np.ma.getmaskarray(values))
    return _of_array(values)


def _of_pandas(values: Any) -> Column:
    """Never through pyarrow, which pandas does not need, unless the column is already there."""
    dtype, array = values.dtype, getattr(values, "array", values)
    if isinstance(dtype, np.dtype):
        return _of_array(values.to_numpy())
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return column(array.__arrow_array__())
    if dtype.kind == "M":
        return _of_array(array.to_numpy("datetime64[us]"))
    if dtype.name.startswith("period"):
        return _of_array(np.asarray(array.to_timestamp()))
    if dtype.name == "category" and dtype.categories.dtype.kind != "M":
        codes = _of_array(array.codes.astype(np.int32), array.codes < 0)
        return codes.decoded(_of_array(np.asarray(dtype.categories)))
    if hasattr(dtype, "numpy_dtype"):
        return _of_array(array.to_numpy(dtype.numpy_dtype, na_value=False), array.isna())
    return _of_array(np.asarray(array))


def _of_array(values: NDArray[Any], gaps: NDArray[np.bool_] | None = None) -> Column:
    dtype = values.dtype
    match dtype.kind:
        case "c":
            raise ValueError("Complex data not supported")
        case "M" | "m":
            values = values.astype(f"{dtype.kind}8[us]", copy=False)
            gaps = np.isnat(values) if gaps is None else gaps | np.isnat(values)
            kind, values = "date" if dtype.kind == "M" else "duration", values.view(np.int64)
        case "b" | "f" | "i" | "u":
            wide = {"b": "bool", "f": "float64"}.get(dtype.kind, "int64")
            kind = dtype.name if dtype.name in ("float32", "int32", "uint64") else wide
            values = values.astype(kind, copy=False)
        case _:
            cells = values.astype(str if dtype.kind == "S" else object).astype(object, copy=False)
            if gaps is not None:
                cells[gaps] = None
            return _of_objects(cells)
    if values.strides[0] < 0 or values.strides[0] % values.itemsize or not values.flags.aligned:
        values = values.copy()
    return Column.of_array(values, kind, gaps if gaps is not None and gaps.any() else None)


def _of_objects(objects: NDArray[Any]) -> Column:
    if (text := Column.of_text(objects)) is not None:
        return text
    if set(map(type, objects)) <= {float, int, decimal.Decimal, type(None)}:
        numbers = objects.astype(float)
        # A float would round a longer whole number.
        if not (np.abs(numbers) >= 1e15).any():
            return _of_array(numbers)
    cells = _converted(objects, plain)
    kinds = set(map(type, cells)) - {type(None)}
    if not all(issubclass(kind, int | float | str) for kind in kinds):
        return Column.of_nested(len(cells))
    if kinds <= {bool} or kinds <= {int, float}:
        known = np.array([False if cell is None else cell for cell in cells])
        if known.dtype != object:
            return _of_array(known, np.array([cell is None for cell in cells]))
    texts = _converted(cells, lambda cell: None if cell is None else text_of(cell))
    return _of_objects(np.fromiter(texts, object, len(texts)))


def _converted(cells: Collection[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Converts each distinct date, flag or text once. Equal times may differ in their zones."""
    once, repeating = functools.cache(convert), {datetime.date, bool, str}
    return [once(cell) if type(cell) in repeating else convert(cell) for cell in cells]
