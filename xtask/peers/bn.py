"""The peers of bn-em-hs. Times leave out imports and reading.

    bn.py gmm --data X.csv --components K --iterations N --threads T
    bn.py network --train A.csv --test B.csv [--edges E.csv] [--peers NAME ...]
    bn.py impute --train A.csv --test GAPS.csv --output FILLED.csv --peer NAME
    bn.py categories --train A.csv --test B.csv
    bn.py query --network N.bif --queries Q.json

The pybnesian-kde and pybnesian-spbn peers also need an OpenCL driver (PoCL will do) and take
minutes; bamt needs `pip install bamt`. These three run only when named in --peers.
Log-likelihoods are mean nats per row.
Without --edges each peer learns its own structure; sklearn-gmm never uses one.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestRegressor
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler

from common import (
    Record,
    add_peers_option,
    argument_parser,
    best_of,
    positive,
    read_table,
    run_peers,
    timed,
)

Edges = list[tuple[str, str]]
Scorer = Callable[[pd.DataFrame], float]
Fitter = Callable[[pd.DataFrame, Edges | None], Scorer]

MAX_COMPONENTS = 40
BIC_PATIENCE = 4
FOREST_TREES = 30


def sklearn_gmm() -> Fitter:
    """One full-covariance mixture over all standardised columns, its size chosen by BIC."""

    def fit(train: pd.DataFrame, _edges: Edges | None) -> Scorer:
        scaler = StandardScaler().fit(train)
        rows = scaler.transform(train)
        models, scores = [], []
        for k in range(1, min(MAX_COMPONENTS, len(rows)) + 1):
            models.append(GaussianMixture(k, random_state=0).fit(rows))
            scores.append(models[-1].bic(rows))
            if k - 1 - np.argmin(scores) >= BIC_PATIENCE:
                break
        best = models[int(np.argmin(scores))]
        log_scale = np.log(scaler.scale_).sum()
        return lambda test: float(best.score(scaler.transform(test)) - log_scale)

    return fit


def pybnesian(kind: str) -> Fitter:
    """PyBNesian's `kind` network, with the default hill climbing of that kind."""
    pbn = import_module("pybnesian")

    def fit(train: pd.DataFrame, edges: Edges | None) -> Scorer:
        network = getattr(pbn, kind)(list(train.columns), edges or [])
        if edges is None:
            network = pbn.hc(train, bn_type=network.type(), seed=0)
        elif kind == "SemiparametricBN":
            network = pbn.hc(train, start=network, operators=["node_type"], seed=0)
        network.fit(train)
        return lambda test: float(np.mean(network.logl(test)))

    return fit


def pgmpy() -> Fitter:
    """pgmpy's linear-Gaussian network, with hill climbing on Gaussian BIC."""
    models, discovery = import_module("pgmpy.models"), import_module("pgmpy.causal_discovery")

    def fit(train: pd.DataFrame, edges: Edges | None) -> Scorer:
        if edges is None:
            search = discovery.HillClimbSearch("bic-g", return_type="dag", show_progress=False)
            edges = list(search.fit(train).causal_graph_.edges())
        network = models.LinearGaussianBayesianNetwork(edges)
        network.add_nodes_from(train.columns)
        network.fit(train)
        return lambda test: float(network.log_likelihood(test)) / len(test)

    return fit


def mixture_log_density(node: dict[str, Any], rows: np.ndarray, first: int) -> float:
    """Mean log-density of columns `first..` of `rows` under one of BAMT's joint mixtures."""
    if first == rows.shape[1]:
        return 0.0
    terms = []
    for weight, mean, cov in zip(node["coef"], node["mean"], node["covars"], strict=True):
        block = np.asarray(cov)[first:, first:]
        sd = np.sqrt(np.diag(block))
        scaled = (rows[:, first:] - mean[first:]) / sd
        density = multivariate_normal.logpdf(scaled, cov=block / np.outer(sd, sd))
        terms.append(np.log(weight) - np.log(sd).sum() + density)
    return float(np.mean(logsumexp(terms, axis=0)))


def bamt() -> Fitter:
    """BAMT's mixture network. BAMT cannot score rows, so this script does it."""
    vars(np).setdefault("infty", np.inf)  # BAMT 1.3 uses a name that NumPy 2 removed.
    networks = import_module("bamt.networks")

    def fit(train: pd.DataFrame, edges: Edges | None) -> Scorer:
        np.random.seed(0)
        names = list(train.columns)
        network = networks.ContinuousBN(use_mixture=True)
        network.add_nodes(
            {"types": dict.fromkeys(names, "cont"), "signs": dict.fromkeys(names, "neg")}
        )
        if edges is None:
            bins = KBinsDiscretizer(5, encode="ordinal").fit_transform(train).astype(int)
            network.add_edges(pd.DataFrame(bins, columns=names), ("K2",), progress_bar=False)
        else:
            network.set_structure(edges=edges)
        network.fit_parameters(train)

        def score(test: pd.DataFrame) -> float:
            total = 0.0
            for node in network.nodes:
                rows = test[[node.name, *node.cont_parents]].to_numpy()
                joint = network.distributions[node.name]
                total += mixture_log_density(joint, rows, 0) - mixture_log_density(joint, rows, 1)
            return total

        return score

    return fit


NETWORK_PEERS: dict[str, Callable[[], Fitter]] = {
    "sklearn-gmm": sklearn_gmm,
    "pgmpy-linear": pgmpy,
    "pybnesian-linear": partial(pybnesian, "GaussianNetwork"),
    "pybnesian-kde": partial(pybnesian, "KDENetwork"),
    "pybnesian-spbn": partial(pybnesian, "SemiparametricBN"),
    "bamt": bamt,
}
DEFAULT_PEERS = ["sklearn-gmm", "pgmpy-linear", "pybnesian-linear"]


def run_network(name: str, train: pd.DataFrame, test: pd.DataFrame, edges: Edges | None) -> Record:
    fit = NETWORK_PEERS[name]()
    score, fit_s = timed(lambda: fit(train, edges))
    loglik, score_s = timed(lambda: score(test))
    return {"mean_loglik": loglik, "fit_s": fit_s, "score_s": score_s}


def run_sklearn_em(rows: np.ndarray, components: int, iterations: int) -> Record:
    model = GaussianMixture(
        components, tol=0.0, max_iter=iterations, init_params="k-means++", random_state=0
    )
    _, seconds = timed(lambda: model.fit(rows))
    return {"seconds": seconds, "mean_loglik": float(model.score(rows))}


def run_gmr_em(rows: np.ndarray, components: int, iterations: int) -> Record:
    model = import_module("gmr").GMM(components, random_state=0)
    _, seconds = timed(
        lambda: model.from_samples(rows, R_diff=0.0, n_iter=iterations, init_params="kmeans++")
    )
    loglik = np.log(model.to_probability_density(rows)).mean()
    return {"seconds": seconds, "mean_loglik": float(loglik)}


EM_PEERS = {"sklearn": run_sklearn_em, "gmr": run_gmr_em}


def read_numbers(path: str) -> pd.DataFrame:
    return read_table(path).select_dtypes("number").astype(float)


def compare_mixtures(args: argparse.Namespace) -> None:
    rows = read_numbers(args.data).to_numpy()
    run_peers(
        args.peers,
        lambda peer: EM_PEERS[peer](rows, args.components, args.iterations),
        args.threads,
    )


def compare_networks(args: argparse.Namespace) -> None:
    train = read_numbers(args.train)
    test = read_numbers(args.test)[train.columns]
    edges = None
    if args.edges:
        table = read_table(args.edges, text=["from", "to"])
        edges = list(zip(table["from"], table["to"], strict=True))
    run_peers(args.peers, lambda peer: run_network(peer, train, test, edges), args.threads)


def compare_imputers(args: argparse.Namespace) -> None:
    import_module("sklearn.experimental.enable_iterative_imputer")
    forest = RandomForestRegressor(FOREST_TREES, random_state=0)
    estimator = forest if args.peer == "missforest" else None
    imputer = import_module("sklearn.impute").IterativeImputer(estimator, random_state=0)
    train = read_numbers(args.train)
    gaps = read_numbers(args.test)[train.columns]

    def impute(_peer: str) -> Record:
        _, fit_s = timed(lambda: imputer.fit(train))  # This fills `train` too.
        filled, fill_s = best_of(3, lambda: imputer.transform(gaps))
        pd.DataFrame(filled, columns=train.columns).to_csv(args.output, index=False)
        return {"fit_s": fit_s, "fill_s": fill_s}

    run_peers([args.peer], impute, args.threads)


def compare_searches(args: argparse.Namespace) -> None:
    gum = import_module("pyagrum")
    test = pd.read_csv(args.test, dtype=str, keep_default_na=False)

    def learn() -> Any:
        learner = gum.BNLearner(args.train)
        learner.setNumberOfThreads(args.threads)
        learner.useLocalSearchWithTabuList()
        learner.useScoreBDeu()

        def fit() -> Any:
            graph = learner.learnDAG()
            learner.useScoreBIC()  # BDeu would add its own prior to the smoothing.
            learner.useSmoothingPrior(0.5)
            return learner.learnParameters(graph)

        return timed(fit)

    def search(_peer: str) -> Record:
        network, fit_s = min((learn() for _ in range(3)), key=lambda run: run[1])
        codes = {name: test[name].map(network.variable(name).index) for name in test}
        tables = [network.cpt(name) for name in test]
        # A table's last axis is its first variable.
        chances = [t.toarray()[tuple(codes[name] for name in t.names[::-1])] for t in tables]
        return {"mean_loglik": float(np.log(chances).sum(axis=0).mean()), "fit_s": fit_s}

    run_peers(["pyagrum-tabu"], search, args.threads)


QUERY_PEERS = {"pyagrum-elimination": "VariableElimination", "pyagrum-lazy": "LazyPropagation"}


def compare_queries(args: argparse.Namespace) -> None:
    gum = import_module("pyagrum")
    network = gum.loadBN(args.network)
    queries = json.loads(Path(args.queries).read_text(encoding="utf-8"))

    def ask(peer: str) -> Record:
        def first_chance(target: str, given: dict[str, str]) -> float:
            engine = getattr(gum, QUERY_PEERS[peer])(network)
            engine.setNumberOfThreads(args.threads)
            engine.setEvidence(given)
            engine.addTarget(target)
            return float(engine.posterior(target).toarray()[0])

        chances, seconds = best_of(3, lambda: [first_chance(*query) for query in queries])
        return {"mean_chance": float(np.mean(chances)), "seconds": seconds / len(queries)}

    run_peers(QUERY_PEERS, ask, args.threads)


def main() -> None:
    parser = argument_parser(__doc__)
    commands = parser.add_subparsers(required=True)

    gmm = commands.add_parser("gmm", help="a fixed number of full-covariance EM iterations")
    gmm.add_argument("--data", required=True)
    gmm.add_argument("--components", type=positive, required=True)
    gmm.add_argument("--iterations", type=positive, required=True)
    add_peers_option(gmm, EM_PEERS)
    gmm.set_defaults(compare=compare_mixtures)

    network = commands.add_parser("network", help="held-out log-likelihood of whole models")
    network.add_argument("--train", required=True)
    network.add_argument("--test", required=True)
    network.add_argument("--edges")
    add_peers_option(network, NETWORK_PEERS, DEFAULT_PEERS)
    network.set_defaults(compare=compare_networks)

    impute = commands.add_parser("impute", help="fill the gaps of a table")
    for name in ("--train", "--test", "--output"):
        impute.add_argument(name, required=True)
    impute.add_argument("--peer", choices=["sklearn-iterative", "missforest"], required=True)
    impute.set_defaults(compare=compare_imputers)

    categories = commands.add_parser("categories", help="learn a network of categories")
    for name in ("--train", "--test"):
        categories.add_argument(name, required=True)
    categories.set_defaults(compare=compare_searches)

    query = commands.add_parser("query", help="exact answers to a list of [target, evidence]")
    for name in ("--network", "--queries"):
        query.add_argument(name, required=True)
    query.set_defaults(compare=compare_queries)

    for command in (gmm, network, impute, categories, query):
        command.add_argument("--threads", type=positive, default=1)
    args = parser.parse_args()
    args.compare(args)


if __name__ == "__main__":
    main()
