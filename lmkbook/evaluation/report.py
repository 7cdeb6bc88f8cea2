"""Run a model on a data set and report how well it did."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lmkbook.arrays import FloatArray
from lmkbook.datasets.dataset import Dataset, Sample
from lmkbook.detector import Detector
from lmkbook.errors import InputError
from lmkbook.evaluation import errors as measures
from lmkbook.faces.face import Face
from lmkbook.faces.points import PUPILS, point_indices, point_names
from lmkbook.progress import progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Errors as shares of the pupil distance. A missed face has an infinite error.

    Attributes
    ----------
    dataset : Dataset
    predicted : (faces, points, 2) array
        In the order of `dataset.names`; NaN for a missed face.
    points : tuple of str
        The points that are scored.
    confidences : (faces,) array
    """

    dataset: Dataset
    predicted: FloatArray
    points: tuple[str, ...]
    confidences: FloatArray
    label: str = "model"

    @cached_property
    def residuals(self) -> FloatArray:
        """Each scored point's miss, as a (faces, points) complex array: see `errors.residuals`."""
        misses = measures.residuals(self.predicted, self.dataset.shapes, self.dataset.names)
        return misses[:, point_indices(self.dataset.names, self.points)]

    @property
    def point_errors(self) -> FloatArray:
        """(faces, points); NaN where a point is not labelled."""
        return np.abs(self.residuals)

    @property
    def errors(self) -> FloatArray:
        """Each face's mean error. On the points of "me17" this is the me17 measure."""
        return measures.photo_errors(self.point_errors)

    @property
    def corrected_errors(self) -> FloatArray:
        """The same, after removing each point's median offset."""
        return measures.photo_errors(np.abs(measures.remove_offsets(self.residuals)))

    @property
    def missed(self) -> list[str]:
        """The names of the photos in which the face was not found."""
        return [sample.name for sample, error in zip(self.dataset, self.errors) if np.isinf(error)]

    @property
    def median_error(self) -> float:
        return float(np.median(self.errors))

    def under(self, threshold: float = 0.1) -> float:
        """The share of all faces whose error is below `threshold`."""
        return float(np.mean(self.errors < threshold))

    def under_interval(self, threshold: float = 0.1) -> tuple[float, float]:
        """A 95% interval for `under`: by resampling subjects, and never narrower than Wilson's."""
        good = self.errors < threshold
        resampled = measures.resampled_interval(good, np.mean, self.dataset.subjects)
        wilson = measures.wilson_interval(good.sum(), len(good))
        return min(resampled[0], wilson[0]), max(resampled[1], wilson[1])

    def median_interval(self) -> tuple[float, float]:
        """A 95% interval for `median_error`, by resampling subjects."""
        return measures.resampled_interval(self.errors, np.median, self.dataset.subjects)

    def select(self, points: str | Sequence[str]) -> "Report":
        """The report for some of the scored points, such as "me17"."""
        point_indices(self.points, points)
        return score(self.dataset, self.predicted, points, self.confidences, self.label)

    def per_point(self) -> dict[str, dict[str, float]]:
        """Each point's figures, by name: see `errors.point_figures`."""
        return dict(zip(self.points, map(measures.point_figures, self.point_errors.T)))

    def summary(self) -> dict[str, Any]:
        """The main figures as plain values. Shares and errors are fractions."""
        has_pupils = set(PUPILS) <= set(self.dataset.labelled_names)
        return {
            "images": len(self.dataset),
            "missed": len(self.missed),
            "under_10": self.under(0.1),
            "under_10_interval": self.under_interval(0.1),
            "under_5": self.under(0.05),
            "median_error": self.median_error,
            "median_error_interval": self.median_interval(),
            "corrected_median_error": float(np.median(self.corrected_errors)),
            "corrected_under_10": float(np.mean(self.corrected_errors < 0.1)),
            "unit": "the pupil distance" if has_pupils else "half the diagonal of the points' box",
            "points": list(self.points),
        }

    def plot(self, ax: "Axes | None" = None, corrected: bool = False, **style: Any) -> "Axes":
        """Draw the cumulative error curve."""
        from lmkbook.plots import error_curve

        errors = self.corrected_errors if corrected else self.errors
        return error_curve(errors, ax, **{"label": self.label, **style})

    def _rows(self) -> list[tuple[str, str]]:
        s = self.summary()
        share = "{:.1%} (95% interval {:.1%} to {:.1%})".format
        return [
            ("faces", f"{s['images']}, of which {s['missed']} missed"),
            ("error under 10%", share(s["under_10"], *s["under_10_interval"])),
            ("error under 5%", f"{s['under_5']:.1%}"),
            ("median error", share(s["median_error"], *s["median_error_interval"])),
            ("offset-corrected median", f"{s['corrected_median_error']:.1%}"),
            ("errors are shares of", s["unit"]),
            (f"{len(self.points)} points scored", ", ".join(self.points)),
        ]

    def __repr__(self) -> str:
        rows = [f"{name:<25}{value}" for name, value in self._rows()]
        return "\n".join([f"{self.label} on {self.dataset.name}", *rows])

    def _repr_html_(self) -> str:
        row = '<tr><th style="white-space:nowrap">{}</th><td style="text-align:left">{}</td></tr>'
        rows = "".join(row.format(*map(html.escape, pair)) for pair in self._rows())
        title = html.escape(f"{self.label} on {self.dataset.name}")
        return f"<table><caption>{title}</caption>{rows}</table>"


def score(
    dataset: Dataset,
    predicted: FloatArray,
    points: str | Sequence[str] | None = None,
    confidences: FloatArray | None = None,
    label: str = "model",
) -> Report:
    """The report for any system's shapes (faces, points, 2), in the order of `dataset.names`.

    A face with no label among `points` cannot be right or wrong, and is left out.
    """
    points = dataset.labelled_names if points is None else point_names(points)
    point_indices(dataset.labelled_names, points)
    labelled = np.flatnonzero(~np.isnan(dataset.select(points).shapes).all(axis=(1, 2)))
    confidences = np.full(len(dataset), np.nan) if confidences is None else confidences
    return Report(dataset[labelled], predicted[labelled], points, confidences[labelled], label)


def evaluate(
    model: Detector, dataset: Dataset, points: str | Sequence[str] | None = None
) -> Report:
    """Find each labelled face from its photo alone, and compare the points with the labels.

    Parameters
    ----------
    points : subset name or list of names, optional
        The default is every point that the model gives and the data set labels.
    """
    model.require_fit()
    shared = [name for name in dataset.labelled_names if name in model.names_]
    if not shared:
        raise InputError(f"the model and {dataset.name} have no labelled point in common")
    point_indices(shared, points or shared)
    theirs, ours = point_indices(dataset.names, shared), point_indices(model.names_, shared)
    predicted, confidences = np.full(dataset.shapes.shape, np.nan), np.zeros(len(dataset))
    for i, sample in enumerate(progress(dataset, "Evaluating")):
        if face := _labelled_face(model, sample):
            predicted[i, theirs], confidences[i] = face.shape[ours], face.confidence
    return score(dataset, predicted, points or shared, confidences, model.method)


def _labelled_face(model: Detector, sample: Sample) -> Face | None:
    """The first face found or, if that is someone else, the one whose box holds the labels."""
    grey, centre = sample.grey, np.nanmean(sample.shape, axis=0)
    for max_faces in 1, None:
        faces = model.detect(grey, max_faces)
        for face in faces:
            x, y, width, height = face.box
            if x <= centre[0] <= x + width and y <= centre[1] <= y + height:
                return face
        if not faces:
            break
    return None
