"""The models on a Spark cluster, for tables that outgrow one machine.

It needs `pip install "glassbox-ml[spark]"` on the driver and the executors, and Java 17.
"""

# The modules. Each uses only those below it.
#
#   _answering  predicting and scoring, with any kind of model
#   _fitting    learning one model from a frame of any size
#   _each       a model for each key
#   _shards     a case base whose cases stay on the executors
#   _batches    Arrow's batches, and a model's answers to one

try:
    import pyarrow  # noqa: F401
    import pyspark  # noqa: F401
except ImportError as error:
    raise ImportError('this needs `pip install "glassbox-ml[spark]"`') from error

from glassbox.spark._answering import predict, score
from glassbox.spark._each import fit_each
from glassbox.spark._fitting import fit
from glassbox.spark._shards import ShardedCases

__all__ = ["ShardedCases", "fit", "fit_each", "predict", "score"]
