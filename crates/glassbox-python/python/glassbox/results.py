"""What the models tell a person: notes, summaries and pages."""

from __future__ import annotations

import html
import json
import os
import sys
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from glassbox._core import Model

if TYPE_CHECKING:
    from types import FrameType

    from glassbox._core import _NoteFields, _SummaryFields


class GlassboxWarning(UserWarning):
    """A note that matters, such as one on a column that was left out or that may leak."""


class Note(NamedTuple):
    """A decision that reading or fitting made. It prints as its text."""

    text: str
    left_out: str | None = None
    """The column that is not learned from, if it is about one."""
    remedies: tuple[str, ...] = ()
    """The options that would change it."""
    matters: bool = True
    """Whether it is also a warning."""

    def __str__(self) -> str:
        return self.text


def notes_of(fields: Iterable[_NoteFields]) -> list[Note]:
    return [
        Note(one["text"], one["left_out"], tuple(one["remedies"]), one["matters"]) for one in fields
    ]


def warn(notes: Iterable[Note]) -> None:
    """Warn of the notes that matter, at the caller's line."""
    for note in notes:
        if note.matters:
            level, frame = 1, _frame()
            while frame and frame.f_globals.get("__name__", "").startswith("glassbox."):
                level, frame = level + 1, frame.f_back
            warnings.warn(note.text, GlassboxWarning, stacklevel=level)


def _frame() -> FrameType | None:
    return sys._getframe(1)


def preformatted(text: str) -> str:
    style = "white-space: pre; overflow: auto; max-height: 40em; line-height: 1.35"
    return f'<pre style="{style}">{html.escape(text)}</pre>'


class Summary(dict[str, Any]):
    """A result or an explanation: a dict of what the command's `--json` has, which prints, and
    displays in a notebook, as the command's text.

    >>> from sklearn.datasets import load_wine
    >>> from glassbox import CbrClassifier
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> CbrClassifier().fit(X, y).describe()["cases"]
    178
    """

    text: str = ""
    notes: list[Note]
    predictions: Any = None
    """From `validate(..., predictions=True)`: each row's answer from the fold that held it out."""

    def __repr__(self) -> str:
        return self.text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text)

    def _repr_html_(self) -> str:
        return preformatted(self.text)


def summary_of(fields: _SummaryFields) -> Summary:
    """Also warns of its notes."""
    summary = Summary(json.loads(fields["data"]))
    summary.text, summary.notes = fields["text"].rstrip(), notes_of(fields["notes"])
    warn(summary.notes)
    return summary


class Report:
    """One page about a model, with plots, which opens offline. A notebook shows it."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. The file is replaced in one step."""
        Model.save_page(path, self.html)

    def __repr__(self) -> str:
        return "<a page: show it in a notebook, or call .save(path)>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
