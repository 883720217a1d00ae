"""The peers of cbr-cluster.

    cbr.py --cases cases.csv --queries queries.csv --target NSP --k 5

Every peer but cbrkit searches the same matrix: numbers standardised (missing = median),
categories one-hot (missing = a category of its own), Euclidean distance. cbrkit reads the
raw columns with its own range-scaled similarity, so it has no comparable recall, and it
answers only the first few queries: compare it by `us_per_query`, not by accuracy. It
needs `pip install cbrkit` on Python 3.13 or newer, and runs only when named in --peers.

`build_s` and `query_s` leave out file reading, encoding, tuning and voting. `query_s` is the
best of --repeats batch runs; `single_us` is the mean time of a one-query call, Python
overhead included. A returned case counts towards `recall` if it is no farther than the true
k-th neighbour, so ties cost nothing. Each approximate index runs at the cheapest setting
that reaches --recall on a sample of the queries. Prediction is a plain vote or mean.

The OpenBLAS inside the faiss wheel may not recognise a recent x86 processor and then runs at
about half speed: also time faiss with OPENBLAS_CORETYPE=Haswell and keep the better figure.
"""

import argparse
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

from common import (
    Record,
    add_peers_option,
    argument_parser,
    best_of,
    positive,
    read_split,
    run_peers,
    timed,
)

Matrix: TypeAlias = NDArray[np.floating[Any]]
Ids: TypeAlias = NDArray[np.integer[Any]]
Search = Callable[[Matrix], Ids]

TUNING_QUERIES = 1000
SINGLE_QUERIES = 200
CBRKIT_COMPARISONS = 1_000_000


@dataclass(frozen=True)
class Task:
    """An encoded table, its exact k-th neighbour distances and the run's settings."""

    cases: Matrix
    queries: Matrix
    kth_distance: Matrix
    k: int
    threads: int
    wanted_recall: float

    def recall(self, ids: Ids) -> float:
        """Share of `ids` (answers to the leading queries) that are true neighbours."""
        found = distances(self.cases, self.queries[: len(ids)], ids)
        limit = self.kth_distance[: len(ids), None] * (1 + 1e-6) + 1e-9
        return float(np.mean((found <= limit) & (ids >= 0)))


@dataclass(frozen=True)
class Index:
    """A built index, ready to be timed."""

    search: Search
    build_s: float
    settings: Record
    dtype: type = np.float64


def distances(cases: Matrix, queries: Matrix, ids: Ids) -> Matrix:
    return np.stack([np.linalg.norm(cases[column] - queries, axis=1) for column in ids.T], axis=1)


def encode(cases: pd.DataFrame, queries: pd.DataFrame) -> tuple[Matrix, Matrix]:
    """Encode both tables with statistics taken from the cases alone."""
    blocks = []
    for name, known in cases.items():
        column = pd.concat([known, queries[name]])
        if not pd.api.types.is_numeric_dtype(known):
            levels = known.fillna("").unique()
            blocks.append(column.fillna("").to_numpy(str)[:, None] == np.asarray(levels, str))
        elif known.nunique() > 1:
            values = column.fillna(known.median()).to_numpy(float)[:, None]
            blocks.append((values - values[: len(cases)].mean()) / values[: len(cases)].std())
    matrix = np.hstack(blocks).astype(np.float64)
    return matrix[: len(cases)], matrix[len(cases) :]


def tune(task: Task, search: Search, apply: Callable[[int], None], values: Iterable[int]) -> int:
    """Apply `values` in turn and keep the first that reaches the wanted recall."""
    sample = task.queries[:TUNING_QUERIES].astype(np.float32)
    for value in values:
        apply(value)
        if task.recall(search(sample)) >= task.wanted_recall:
            break
    return value


def ladder(low: int, high: int) -> list[int]:
    return sorted({round(value) for value in np.geomspace(low, max(low, high), 24)})


def fastest(task: Task, candidates: Iterable[Index]) -> Index:
    def seconds(index: Index) -> float:
        sample: Matrix = task.queries[:TUNING_QUERIES].astype(index.dtype)
        return best_of(2, partial(index.search, sample))[1]

    return min(candidates, key=seconds)


def scikit_learn(task: Task) -> Index:
    def build(algorithm: str) -> Index:
        model = NearestNeighbors(n_neighbors=task.k, algorithm=algorithm, n_jobs=task.threads)
        _, seconds = timed(partial(model.fit, task.cases))
        search = partial(model.kneighbors, return_distance=False)
        return Index(search, seconds, {"algorithm": algorithm})

    wide = task.cases.shape[1] > 32
    return fastest(task, map(build, ["brute"] if wide else ["brute", "kd_tree"]))


def scipy_tree(task: Task) -> Index:
    def build(leaf_size: int, balanced: bool) -> Index:
        tree, seconds = timed(lambda: cKDTree(task.cases, leaf_size, balanced_tree=balanced))

        def search(queries: Matrix) -> Ids:
            return tree.query(queries, task.k, workers=task.threads)[1].reshape(-1, task.k)

        return Index(search, seconds, {"leafsize": leaf_size, "balanced_tree": balanced})

    return fastest(task, (build(size, balanced) for size in (16, 64) for balanced in (True, False)))


def load_faiss(threads: int) -> Any:
    import faiss

    faiss.omp_set_num_threads(threads)
    # The default (queries x columns) keeps table-sized batches off the faster matrix path.
    faiss.cvar.distance_compute_blas_threshold = 1000
    return faiss


def faiss_flat(task: Task) -> Index:
    faiss = load_faiss(task.threads)
    cases = task.cases.astype(np.float32)
    index = faiss.IndexFlatL2(cases.shape[1])
    _, seconds = timed(lambda: index.add(cases))
    return Index(lambda queries: index.search(queries, task.k)[1], seconds, {}, np.float32)


def faiss_ivf(task: Task) -> Index:
    faiss = load_faiss(task.threads)
    cases = task.cases.astype(np.float32)

    def build(lists: int) -> Index:
        index = faiss.index_factory(cases.shape[1], f"IVF{lists},Flat")
        index.cp.min_points_per_centroid = 1
        seconds = timed(lambda: index.train(cases))[1] + timed(lambda: index.add(cases))[1]

        def search(queries: Matrix) -> Ids:
            return index.search(queries, task.k)[1]

        probes = tune(task, search, partial(setattr, index, "nprobe"), ladder(1, lists))
        return Index(search, seconds, {"nlist": lists, "nprobe": probes}, np.float32)

    root = math.isqrt(len(cases))
    return fastest(task, (build(min(factor * root, len(cases))) for factor in (1, 2, 4)))


def hnsw(task: Task) -> Index:
    import hnswlib

    cases = task.cases.astype(np.float32)
    index = hnswlib.Index("l2", cases.shape[1])
    index.init_index(len(cases), M=16, ef_construction=100, random_seed=0)
    index.set_num_threads(task.threads)
    _, seconds = timed(lambda: index.add_items(cases))

    def search(queries: Matrix) -> Ids:
        return index.knn_query(queries, task.k)[0].view(np.int64)

    ef = tune(task, search, index.set_ef, ladder(task.k, 512))
    return Index(search, seconds, {"M": 16, "ef_construction": 100, "ef": ef}, np.float32)


INDEXES: dict[str, Callable[[Task], Index]] = {
    "sklearn": scikit_learn,
    "ckdtree": scipy_tree,
    "faiss-flat": faiss_flat,
    "faiss-ivf": faiss_ivf,
    "hnswlib": hnsw,
}


def run_index(task: Task, index: Index, repeats: int) -> tuple[Ids, Record]:
    queries: Matrix = task.queries.astype(index.dtype)
    ids, seconds = best_of(repeats, partial(index.search, queries))
    singles = [timed(partial(index.search, row[None]))[1] for row in queries[:SINGLE_QUERIES]]
    return ids, {
        "build_s": index.build_s,
        "query_s": seconds,
        "single_us": 1e6 * float(np.mean(singles)),
        "recall": task.recall(ids),
        "settings": index.settings,
    }


def run_cbrkit(cases: pd.DataFrame, queries: pd.DataFrame, k: int) -> tuple[Ids, Record]:
    import cbrkit

    measures: dict[str, Any] = {}
    fill: dict[str, Any] = {}
    for name, column in cases.items():
        if not pd.api.types.is_numeric_dtype(column):
            measures[name], fill[name] = cbrkit.sim.generic.equality(), ""
        elif column.nunique() > 1:
            span = float(column.max() - column.min())
            measures[name], fill[name] = cbrkit.sim.numbers.linear(span), column.median()
    similarity: Any = cbrkit.sim.attribute_value(measures)
    retriever: Any = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=k)
    base, build_s = timed(lambda: dict(enumerate(cases.fillna(fill).to_dict("records"))))
    rows = queries.fillna(fill).head(max(1, CBRKIT_COMPARISONS // cases.size)).to_dict("records")
    ids, query_s = timed(
        lambda: [cbrkit.retrieval.apply_query(base, row, retriever).ranking for row in rows]
    )
    return np.array(ids), {"build_s": build_s, "query_s": query_s, "recall": None}


def quality(ids: Ids, solutions: pd.Series, truth: pd.Series, regression: bool) -> Record:
    """Score a mean or a vote; a tied vote goes to the first label in sorted order."""
    expected, present = truth.to_numpy()[: len(ids)], ids >= 0
    if regression:
        means = (solutions.to_numpy(float)[ids] * present).sum(1) / np.maximum(present.sum(1), 1)
        return {"accuracy": None, "rmse": float(np.sqrt(np.mean((means - expected) ** 2)))}
    labels, codes = np.unique(solutions.to_numpy(), return_inverse=True)
    votes = np.zeros((len(ids), len(labels)))
    np.add.at(votes, (np.arange(len(ids))[:, None], codes[ids]), present)
    return {"accuracy": float(np.mean(labels[votes.argmax(1)] == expected))}


def parse_args() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("--cases", required=True, help="CSV of solved cases (may be gzipped)")
    parser.add_argument("--queries", required=True, help="CSV with the same columns")
    parser.add_argument("--target", required=True, help="column to predict")
    parser.add_argument("--k", type=positive, default=5, help="neighbours per query")
    parser.add_argument("--threads", type=positive, default=1, help="cbrkit always uses one")
    parser.add_argument("--regression", action="store_true", help="report RMSE, not accuracy")
    parser.add_argument("--recall", type=float, default=0.99, help="goal of approximate indexes")
    parser.add_argument(
        "--repeats", type=positive, default=3, help="batch runs to take the best of"
    )
    add_peers_option(parser, [*INDEXES, "cbrkit"], INDEXES)
    return parser.parse_args()


def main() -> None:
    args = parse_args()
    cases, queries = read_split(args.cases, args.queries, args.target, not args.regression)
    if args.k > len(cases):
        raise SystemExit(f"--k is {args.k}, but there are only {len(cases)} cases")
    solutions, truth = cases.pop(args.target), queries.pop(args.target)
    case_matrix, query_matrix = encode(cases, queries)

    exact = NearestNeighbors(n_neighbors=args.k, algorithm="brute").fit(case_matrix)
    nearest = exact.kneighbors(query_matrix, return_distance=False)
    kth_distance = distances(case_matrix, query_matrix, nearest).max(axis=1)
    task = Task(case_matrix, query_matrix, kth_distance, args.k, args.threads, args.recall)

    def measure(peer: str) -> Record:
        if peer == "cbrkit":
            ids, record = run_cbrkit(cases, queries, args.k)
        else:
            ids, record = run_index(task, INDEXES[peer](task), args.repeats)
        rate = {"queries": len(ids), "us_per_query": 1e6 * record["query_s"] / len(ids)}
        return rate | record | quality(ids, solutions, truth, args.regression)

    run_peers(args.peers, measure, args.threads)


if __name__ == "__main__":
    main()
