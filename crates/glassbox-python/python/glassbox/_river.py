"""What makes a stream model one of river's, where river is installed.

It cannot inherit from river's `Estimator`, whose `_more_tags` fails scikit-learn's checks. So it
borrows that class's other members, and is registered as a subclass.
"""

from typing import Any

BORROWED = ("__or__", "__ror__", "_supervised", "_unit_test_skips")

RiverEstimator: Any
try:
    from river import base
except ImportError:
    HAS_RIVER, RiverEstimator = False, object
else:
    members = {name: vars(base.Estimator)[name] for name in BORROWED}
    members["_tags"] = property(lambda _: set())
    HAS_RIVER, RiverEstimator = True, type("RiverEstimator", (base.Base,), members)


def register(classifier: type, regressor: type) -> None:
    if HAS_RIVER:
        base.Classifier.register(classifier)
        base.Regressor.register(regressor)
