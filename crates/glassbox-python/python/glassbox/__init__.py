"""Five fast learners for tables, each of which can show why it answered as it did.

>>> from sklearn.datasets import load_iris
>>> X, y = load_iris(return_X_y=True, as_frame=True)
>>> model = CbrClassifier().fit(X, y)
>>> model.predict(X.iloc[[0, 50, 100]])
array([0, 1, 2])
"""

# The modules. Each uses only those below it. Pickles name the public ones, so those must stay.
#
#   spark        the models on a cluster
#   _loading     opening a model file as its estimator
#   _validation  quality on rows that were not learned from
#   cbr, stream, granular, spatial, bn, clusters
#                the estimators
#   _river       what makes a stream model one of river's
#   _predictors  what classifiers and regressors share
#   _estimator   what all estimators share
#   results      notes, summaries and pages
#   _filling     putting a network's values into the caller's table
#   _frames      the caller's tables, in and out
#   _columns     the caller's columns and cells, in and out
#   _core        the models themselves, in Rust

from glassbox._core import VERSION as __version__
from glassbox._estimator import Estimator
from glassbox._loading import load
from glassbox._validation import validate
from glassbox.bn import BayesNet, BayesNetImputer
from glassbox.cbr import CbrClassifier, CbrRegressor
from glassbox.clusters import Fcm, Gmm
from glassbox.granular import GranularRegressor
from glassbox.results import GlassboxWarning, Note, Report, Summary
from glassbox.spatial import BlockedFolds, SpatialClassifier, SpatialRegressor
from glassbox.stream import StreamClassifier, StreamRegressor

__all__ = [
    "BayesNet",
    "BayesNetImputer",
    "BlockedFolds",
    "CbrClassifier",
    "CbrRegressor",
    "Estimator",
    "Fcm",
    "GlassboxWarning",
    "Gmm",
    "GranularRegressor",
    "Note",
    "Report",
    "SpatialClassifier",
    "SpatialRegressor",
    "StreamClassifier",
    "StreamRegressor",
    "Summary",
    "__version__",
    "load",
    "validate",
]
