"""Time pandas on a CSV file or on a copy in another format, with its defaults but for the threads.

A workbook is read with the calamine engine, which is pandas' fastest.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from common import Record, argument_parser, best_of, positive, run_peers

WORKBOOK_ROWS = 50_000


class Format(NamedTuple):
    write: Callable[[pd.DataFrame, Path], Any]
    read: Callable[[Path], pd.DataFrame]


FORMATS = {
    ".gz": Format(
        lambda table, path: table.to_csv(
            path, index=False, compression={"method": "gzip", "compresslevel": 1}
        ),
        pd.read_csv,
    ),
    ".parquet": Format(lambda table, path: table.to_parquet(path), pd.read_parquet),
    ".arrow": Format(lambda table, path: table.to_feather(path), pd.read_feather),
    ".xlsx": Format(
        lambda table, path: table[:WORKBOOK_ROWS].to_excel(path, index=False),
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--copy", type=Path, help=f"write and read this file: {', '.join(FORMATS)}")
    parser.add_argument("--threads", type=positive, default=1)
    options = parser.parse_args()

    def measure(_: str) -> Record:
        pd.set_option("mode.max_threads", options.threads)
        pa.set_cpu_count(options.threads)
        if options.copy:
            kind = FORMATS[options.copy.suffix]
            kind.write(pd.read_csv(options.data), options.copy)
            table, seconds = best_of(5, lambda: kind.read(options.copy))
        else:
            table, seconds = best_of(5, lambda: pd.read_csv(options.data))
        return {"rows": len(table), "seconds": seconds}

    run_peers(["pandas"], measure, options.threads)


if __name__ == "__main__":
    main()
