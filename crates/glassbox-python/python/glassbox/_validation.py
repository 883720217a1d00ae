"""Quality on rows that were not learned from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from glassbox import _columns
from glassbox._core import Table
from glassbox._estimator import Estimator, Lesson, as_json
from glassbox._frames import arrays, frame_of
from glassbox._predictors import classes_of
from glassbox.results import Summary, summary_of, warn


def validate(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    folds: int = 5,
    threshold: Mapping[Any, float] | None = None,
    predictions: bool = False,
) -> Summary:
    """The command's `validate`: an estimator's quality on rows that it did not learn from.

    It runs random folds, and grouped, forward and blocked ones where they apply, and leads with
    the worst. A stream answers each row and then learns it. The estimator is left as it is.

    `threshold`, such as `{"fraud": 0.1}`, answers a class from a probability up. With
    `predictions`, the result's attribute of that name has each row's held-out answer.

    >>> from sklearn.datasets import load_wine
    >>> from glassbox import CbrClassifier
    >>> result = validate(CbrClassifier(), *load_wine(return_X_y=True, as_frame=True))
    >>> result["scheme"], result["accuracy"] > 0.95
    ('random', True)
    """
    if not isinstance(estimator, Estimator):
        found = type(estimator).__name__
        raise TypeError(f"`validate` takes a glassbox estimator; for a {found}, use scikit-learn's")
    options: dict[str, Any] = {"folds": folds, "seed": estimator._seed()}
    if threshold is not None:
        if len(threshold) != 1:
            raise ValueError("`threshold` must have one class, with its probability")
        if estimator._method == "stream" and estimator.variant != "c45":
            raise ValueError("`threshold` does not apply to a stream's validation")
        [(label, probability)] = threshold.items()
        options["threshold"] = {"class": _columns.text_of(label), "probability": probability}
    lesson = estimator._lesson(X, y, groups)
    warn(lesson.notes)
    meter = estimator._meter("validating")
    fields, answers = lesson.learner.validate(lesson.table, as_json(options), predictions, meter)
    summary = summary_of(fields)
    summary.notes = lesson.notes + summary.notes
    if answers is not None:
        columns = arrays(answers) | (_own_classes(lesson, answers) if estimator._classifies else {})
        summary.predictions = frame_of(columns, lesson.data.library, lesson.data.index)
    return summary


def _own_classes(lesson: Lesson, answers: Table) -> dict[str, NDArray[Any]]:
    """The columns that hold classes, in the type that the target has."""
    values = classes_of(lesson.table, lesson.target, lesson.y)
    return {
        parts["name"]: _columns.decoded(
            [values[label] for label in parts["labels"]], parts["values"]
        )
        for parts in answers.columns()
        if parts["name"] in (lesson.target, "prediction") and parts["labels"]
    }
