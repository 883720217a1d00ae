"""Time each feature of one of our estimators, on the sweep's tables as pandas frames.

    sweep.py --folder target/bench/sweep --model stream

Each line's `peer` is a feature. The time of a feature for one row is that of each row.
"""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from common import Record, argument_parser, run_peers, settled, timed

SINGLE_ROWS = 200


class Subject(NamedTuple):
    estimator: str
    target: str | None
    options: dict[str, Any]


PLACE = {"x": "x", "y": "y"}
SUBJECTS = {
    "cbr": Subject("CbrClassifier", "class", {}),
    "cbr-number": Subject("CbrRegressor", "value", {}),
    "stream": Subject("StreamClassifier", "class", {}),
    "stream-number": Subject("StreamRegressor", "value", {}),
    "granular": Subject("GranularRegressor", "value", {}),
    "fcm": Subject("Fcm", None, {"clusters": 5}),
    "spatial": Subject("SpatialClassifier", "class", PLACE),
    "spatial-number": Subject("SpatialRegressor", "value", PLACE),
    "bn": Subject("BayesNet", None, {}),
    "gmm": Subject("Gmm", None, {"clusters": 5}),
}


def features(subject: Subject, folder: Path) -> dict[str, Callable[[], object]]:
    """The features that an estimator has. The first fits it, and the last changes it."""
    import glassbox

    model, target = getattr(glassbox, subject.estimator)(**subject.options), subject.target
    train, new, few, gaps = (
        pd.read_csv(folder / f"{name}.csv", engine="pyarrow")
        for name in ("train", "new", "few", "gaps")
    )
    rows = few[:SINGLE_ROWS].drop(columns=target or []).to_dict("records")
    path = folder / "python.model"
    by_method: list[tuple[str, str, Callable[[], object]]] = [
        ("fit", "fit", lambda: model.fit(train, target)),
        ("score", "validate", lambda: glassbox.validate(model, new, target)),
        ("answers", "predict", lambda: model.answers(new)),
        ("predict_one", "predict one row", lambda: [model.predict_one(row) for row in rows]),
        ("explain", "explain one row", lambda: [model.explain(row) for row in rows]),
        ("answers", "explain rows", lambda: model.answers(few, explain=True)),
        ("quality", "score", lambda: model.quality(new, target)),
        ("describe", "show", lambda: model.describe()),
        ("report", "report", lambda: model.report(new, target)),
        ("save", "save", lambda: model.save(path)),
        ("save", "load", lambda: glassbox.load(path)),
        ("save", "pickle", lambda: pickle.loads(pickle.dumps(model))),
        ("kneighbors", "neighbours", lambda: model.kneighbors(new, 5)),
        ("query", "query", lambda: model.query("n1", given={"n0": 0.5, "value": 1})),
        ("sample", "sample", lambda: model.sample(10_000)),
        ("impute", "impute", lambda: model.impute(gaps)),
        ("predict_column", "predict a column", lambda: model.predict_column(few, "value")),
        ("detect", "detect", lambda: model.detect(new)),
        ("update", "update", lambda: model.update(new)),
        ("partial_fit", "update", lambda: model.partial_fit(new, target)),
    ]
    return {feature: work for method, feature, work in by_method if hasattr(model, method)}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--folder", required=True, type=Path)
    parser.add_argument("--model", required=True, choices=SUBJECTS)
    args = parser.parse_args()
    works = features(SUBJECTS[args.model], args.folder)

    def measure(feature: str) -> Record:
        if feature == "update":
            return {"seconds": timed(works[feature])[1]}
        rows = SINGLE_ROWS if feature.endswith("one row") else 1
        return {"seconds": settled(works[feature]) / rows}

    run_peers(works, measure)


if __name__ == "__main__":
    main()
