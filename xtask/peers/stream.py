"""The peers of stream-dt: test on each row of one file, then train on it.

    stream.py --data X.csv[.gz] --target COL [--peers moa-hat river-ht]

The moa-* peers need a JDK, 17 or later. Every peer runs with its default settings on one
thread. A column whose filled cells all parse as numbers is numeric, any other is
nominal; an empty cell is missing. Every row is scored, and "no answer" is an error.
`seconds` covers predict + learn only, on rows already in memory. MOA is timed
inside the JVM, best of --repeats passes (fewer once 15 s have gone by), so that its
JIT compiler has warmed up. The forests have 10 trees, except moa-arf100.
"""

import importlib.util
import pickle
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from common import (
    Record,
    add_peers_option,
    argument_parser,
    best_of,
    positive,
    read_labelled,
    run_peers,
    timed,
)

MOA = {
    "moa-ht": "trees.HoeffdingTree",
    "moa-hat": "trees.HoeffdingAdaptiveTree",
    "moa-efdt": "trees.EFDT",
    "moa-arf": "meta.AdaptiveRandomForest -s 10",
    "moa-arf100": "meta.AdaptiveRandomForest",
    "moa-srp": "meta.StreamingRandomPatches -s 10",
}
RIVER = ("river-ht", "river-hat", "river-efdt", "river-arf")
BASELINES = ("no-change", "majority")
DEFAULT = (*BASELINES, "moa-ht", "moa-hat", "moa-efdt", "moa-arf", *RIVER[:2])

MOA_DRIVER = Path(__file__).with_name("MoaDriver.java")


@dataclass(frozen=True)
class Stream:
    features: pd.DataFrame
    labels: list[str]
    nominal: list[str]


@dataclass(frozen=True)
class Result:
    correct: int
    seconds: float | None = None
    leaves: int | None = None
    serialized_bytes: int | None = None


def load(path: str, target: str) -> Stream:
    frame = read_labelled(path, target, classes=True)
    labels = frame.pop(target).tolist()
    nominal = [c for c in frame if not pd.api.types.is_numeric_dtype(frame[c])]
    return Stream(frame, labels, nominal)


def run_no_change(stream: Stream) -> Result:
    return Result(sum(a == b for a, b in pairwise(stream.labels)))


def run_majority(stream: Stream) -> Result:
    seen: Counter[str] = Counter()
    correct = 0
    for label in stream.labels:
        correct += bool(seen) and max(seen, key=seen.__getitem__) == label
        seen[label] += 1
    return Result(correct)


def run_on_dicts(model: Any, stream: Stream) -> tuple[int, float]:
    """The right answers of a model that has river's verbs, and their time."""
    records = stream.features.to_dict("records")
    rows = [{k: v for k, v in record.items() if pd.notna(v)} for record in records]

    def test_then_train() -> int:
        correct = 0
        for row, label in zip(rows, stream.labels, strict=True):
            correct += model.predict_one(row) == label
            model.learn_one(row, label)
        return correct

    return timed(test_then_train)


def run_glassbox(stream: Stream) -> Result:
    from glassbox import StreamClassifier

    return Result(*run_on_dicts(StreamClassifier(), stream))


def run_river(peer: str, stream: Stream) -> Result:
    from river import forest, tree

    builders: dict[str, Callable[..., Any]] = {
        "river-ht": tree.HoeffdingTreeClassifier,
        "river-hat": lambda **kw: tree.HoeffdingAdaptiveTreeClassifier(seed=1, **kw),
        "river-efdt": tree.ExtremelyFastDecisionTreeClassifier,
        "river-arf": lambda **kw: forest.ARFClassifier(seed=1, **kw),
    }
    model = builders[peer](nominal_attributes=stream.nominal)
    correct, seconds = run_on_dicts(model, stream)
    trees = model.models if peer == "river-arf" else [model]
    return Result(correct, seconds, sum(t.n_leaves for t in trees), len(pickle.dumps(model)))


def write_arff(stream: Stream, path: Path) -> None:
    """Nominal values become integer codes, in order of first appearance."""
    columns = [(stream.features[c], c in stream.nominal) for c in stream.features]
    columns.append((pd.Series(stream.labels, index=stream.features.index), True))
    header, cells = ["@relation stream"], {}
    for i, (column, is_nominal) in enumerate(columns):
        kind = "numeric"
        if is_nominal:
            codes = {v: str(n) for n, v in enumerate(column.dropna().unique())}
            column, kind = column.map(codes), "{" + ",".join(codes.values()) + "}"
        header.append(f"@attribute a{i} {kind}")
        cells[i] = column
    body = pd.DataFrame(cells).to_csv(index=False, header=False, na_rep="?")
    path.write_text("\n".join([*header, "@data", body]))


def run_moa(peer: str, stream: Stream, repeats: int) -> Result:
    spec = importlib.util.find_spec("capymoa")
    if spec is None or spec.origin is None:
        raise RuntimeError("capymoa, which ships moa.jar, is not installed")
    jar = Path(spec.origin).parent / "jar" / "moa.jar"
    with tempfile.TemporaryDirectory() as folder:
        arff = Path(folder, "stream.arff")
        write_arff(stream, arff)
        command = ["java", "-XX:+UseSerialGC", "-cp", jar, MOA_DRIVER, arff, MOA[peer], repeats]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[:300])
    correct, nanoseconds, leaves, size = map(int, done.stdout.split()[-4:])
    return Result(correct, nanoseconds / 1e9, leaves or None, size or None)


def run_tree(stream: Stream) -> Result:
    """A batch tree on the number columns, scored on its own training rows."""
    from sklearn.tree import DecisionTreeClassifier

    numbers = stream.features.drop(columns=stream.nominal).to_numpy(dtype="float32")
    classes = pd.Series(stream.labels).factorize()[0]
    model = DecisionTreeClassifier(criterion="entropy", random_state=0)
    _, seconds = best_of(3, lambda: model.fit(numbers, classes))
    return Result(
        int((model.predict(numbers) == classes).sum()), seconds, int(model.get_n_leaves())
    )


def measure(peer: str, stream: Stream, repeats: int) -> Record:
    if peer in MOA:
        result = run_moa(peer, stream, repeats)
    elif peer == "sklearn-tree":
        result = run_tree(stream)
    elif peer == "glassbox":
        result = run_glassbox(stream)
    elif peer in RIVER:
        result = run_river(peer, stream)
    else:
        result = run_majority(stream) if peer == "majority" else run_no_change(stream)
    rows, lazy = len(stream.labels), run_no_change(stream).correct
    return {
        "rows": rows,
        "accuracy": result.correct / rows,
        "kappa_temporal": (result.correct - lazy) / (rows - lazy),
        "seconds": result.seconds,
        "rows_per_s": round(rows / result.seconds) if result.seconds else None,
        "leaves": result.leaves,
        "serialized_bytes": result.serialized_bytes,
    }


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--target", required=True)
    parser.add_argument("--repeats", type=positive, default=10, help="most passes per MOA peer")
    add_peers_option(parser, [*BASELINES, *MOA, *RIVER, "sklearn-tree", "glassbox"], DEFAULT)
    args = parser.parse_args()
    stream = load(args.data, args.target)
    run_peers(args.peers, lambda peer: measure(peer, stream, args.repeats))


if __name__ == "__main__":
    main()
