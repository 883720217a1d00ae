"""Time our own Python package on the sweep's table, for each kind of frame.

    python.py --data sweep.csv --model stream [--peers pandas polars]

A time covers the whole call on a frame that is in memory. `one_s` is that of `predict_one` on a
dict. `pandas` has text as pandas reads it, and `pandas-category` has it as categories.
"""

from typing import Any

import pandas as pd

from common import Record, add_peers_option, argument_parser, run_peers, settled

SINGLE_ROWS = 2000
FRAMES = ("pandas", "pandas-category", "polars")
MODELS = ("cbr", "stream", "granular", "spatial", "bn")


def measure(frame: str, name: str, table: pd.DataFrame) -> Record:
    import glassbox
    import polars

    model, target, verb = {
        "cbr": (glassbox.CbrClassifier(), "class", "predict_proba"),
        "stream": (glassbox.StreamClassifier(), "class", "predict_proba"),
        "granular": (glassbox.GranularRegressor(), "value", "predict_interval"),
        "spatial": (glassbox.SpatialClassifier(x="x", y="y"), "class", "predict_proba"),
        "bn": (glassbox.BayesNet(linear=True), None, "score_samples"),
    }[name]
    table = table.drop(columns="value" if target == "class" else "class")
    records = table[:SINGLE_ROWS].drop(columns=target or []).to_dict("records")
    rows: Any = polars.from_pandas(table) if frame == "polars" else table
    if frame == "pandas-category":
        rows = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    record: Record = {
        "fit_s": settled(lambda: model.fit(rows, target)),
        "predict_s": settled(lambda: getattr(model, verb)(rows)),
        "one_s": None,
    }
    if target and frame == FRAMES[0]:
        record["one_s"] = settled(lambda: [model.predict_one(x) for x in records]) / len(records)
    return record


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", required=True, choices=MODELS)
    add_peers_option(parser, FRAMES)
    args = parser.parse_args()
    table = pd.read_csv(args.data, engine="pyarrow")
    run_peers(args.peers, lambda frame: measure(frame, args.model, table))


if __name__ == "__main__":
    main()
