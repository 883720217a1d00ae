"""What the peer scripts share: options, reading, timing and the lines that they print."""

import argparse
import contextlib
import json
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

Record = dict[str, Any]
T = TypeVar("T")


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def add_peers_option(
    parser: argparse.ArgumentParser, known: Iterable[str], default: Iterable[str] | None = None
) -> None:
    parser.add_argument("--peers", nargs="+", choices=list(known), default=list(default or known))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def read_table(path: str, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read a clean CSV file, in which only an empty cell is missing."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, str))


def require_columns(table: pd.DataFrame, names: Iterable[str], path: str) -> None:
    if absent := [name for name in names if name not in table]:
        raise SystemExit(f"{path} lacks the columns {absent}")


def read_labelled(path: str, target: str, classes: bool) -> pd.DataFrame:
    """Read the rows that have a target, which is text if it holds classes."""
    table = read_table(path, text=[target] if classes else [])
    require_columns(table, [target], path)
    return table.dropna(subset=[target])


def read_split(
    train_path: str, test_path: str, target: str, classes: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read training and test rows, both with the training file's columns."""
    train, test = (read_labelled(path, target, classes) for path in (train_path, test_path))
    require_columns(test, train.columns, test_path)
    return train, test[train.columns]


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and its time in seconds."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def best_of(repeats: int, work: Callable[[], T]) -> tuple[T, float]:
    """The result and time of the quickest of `repeats` runs."""
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[1])


def settled(work: Callable[[], object]) -> float:
    """The seconds of the best of three runs, or of one run of slow work."""
    first = timed(work)[1]
    return min(first, best_of(2, work)[1]) if first < 0.7 else first


def run_peers(peers: Iterable[str], measure: Callable[[str], Record], threads: int = 1) -> None:
    """Print a JSON line for each peer: what `measure` gave, or the error that it raised."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for peer in peers:
        try:
            with threadpool_limits(threads), contextlib.redirect_stdout(sys.stderr):
                line = json.dumps({"peer": peer, **measure(peer)}, allow_nan=False)
        except Exception as error:  # One peer's failure must not hide the others.
            line = json.dumps({"peer": peer, "error": f"{type(error).__name__}: {error}"[:300]})
        print(line, flush=True)
