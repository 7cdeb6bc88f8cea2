"""What a detector returns for each face."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lmkbook.arrays import Box, FloatArray, Pixels


@dataclass(frozen=True, eq=False)
class Face:
    """One face in a photo. In a notebook it draws itself.

    Attributes
    ----------
    shape : (points, 2) array
        (x, y) in the upright photo, zero-based, with pixel centres on integers.
    names : tuple of str
        The name of each row of `shape`.
    box : (x, y, width, height)
    confidence : float
        The estimated probability that the mean error is under 10% of the pupil distance.
    thumbnail, thumbnail_frame
        A small view of the face and its frame, so that a Face need not keep the whole photo.
    """

    shape: FloatArray
    names: tuple[str, ...]
    box: Box
    confidence: float
    thumbnail: Pixels | None = field(default=None, repr=False)
    thumbnail_frame: FloatArray | None = field(default=None, repr=False)

    @property
    def points(self) -> dict[str, tuple[float, float]]:
        """The position (x, y) of each point, by name."""
        return {name: (x, y) for name, (x, y) in zip(self.names, self.shape.tolist())}

    def to_dict(self) -> dict[str, Any]:
        """The box, confidence and points as plain values, rounded for JSON."""
        return {
            "box": np.round(self.box, 2).tolist(),
            "confidence": round(self.confidence, 4),
            "points": dict(zip(self.names, self.shape.round(2).tolist())),
        }

    def without_thumbnail(self) -> "Face":
        """A copy of a few hundred bytes, for keeping or sending many."""
        return replace(self, thumbnail=None, thumbnail_frame=None)

    def __repr__(self) -> str:
        box = tuple(round(value) for value in self.box)
        return f"<Face: {len(self.names)} points, box {box}, confidence {self.confidence:.2f}>"

    def _repr_png_(self) -> bytes | None:
        from lmkbook.faces.drawing import thumbnail_png

        return thumbnail_png(self)
