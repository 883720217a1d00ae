"""Time pandas on a CSV file or its Parquet copy, with its defaults but for the threads."""

import pandas as pd
import pyarrow as pa

from common import Record, argument_parser, best_of, positive, run_peers


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--parquet", help="write the data to this Parquet file, and read that")
    parser.add_argument("--threads", type=positive, default=1)
    options = parser.parse_args()

    def measure(_: str) -> Record:
        pd.set_option("mode.max_threads", options.threads)
        pa.set_cpu_count(options.threads)
        if options.parquet:
            pd.read_csv(options.data).to_parquet(options.parquet)
            table, seconds = best_of(5, lambda: pd.read_parquet(options.parquet))
        else:
            table, seconds = best_of(5, lambda: pd.read_csv(options.data))
        return {"rows": len(table), "seconds": seconds}

    run_peers(["pandas"], measure, options.threads)


if __name__ == "__main__":
    main()
