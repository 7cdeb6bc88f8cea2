"""The names of the points, and everything that follows from a name.

A *shape* is a (points, 2) array of (x, y) positions, in the order of a tuple of names.
Left and right are the subject's own, so the right eye is on the left of the photo.
"""

import re
from collections.abc import Sequence

import numpy as np

from lmkbook.arrays import FloatArray, IntArray
from lmkbook.errors import InputError

POINTS = (
    "right_pupil", "left_pupil",
    "right_eye_outer", "right_eye_inner", "right_eye_top", "right_eye_bottom",
    "left_eye_outer", "left_eye_inner", "left_eye_top", "left_eye_bottom",
    "right_brow_outer", "right_brow_inner", "left_brow_outer", "left_brow_inner",
    "nose_tip", "right_nostril", "left_nostril",
    "mouth_right", "mouth_left", "mouth_top", "mouth_bottom",
)  # fmt: skip
PUPILS = POINTS[:2]

SUBSETS = {
    "all": POINTS,
    # BioID's usual 17: no eyelids.
    "me17": tuple(name for name in POINTS if not re.search("eye_(top|bottom)", name)),
    # Rapp et al., Table I: no pupils and no nostrils.
    "rapp17": tuple(name for name in POINTS if not re.search("pupil|nostril", name)),
    # Júnior et al., in the likely order of their Table 1. The picture that named them is lost.
    "junior11": (
        "right_eye_outer", "right_pupil", "right_eye_inner",
        "left_eye_inner", "left_pupil", "left_eye_outer",
        "nose_tip", "mouth_right", "mouth_top", "mouth_left", "mouth_bottom",
    ),
}  # fmt: skip

# The three shape models of Rapp et al., section II-D. They put the nose in none of them.
GROUPS = {
    "right_eye": tuple(name for name in POINTS if re.match("right_(pupil|eye|brow)", name)),
    "left_eye": tuple(name for name in POINTS if re.match("left_(pupil|eye|brow)", name)),
    "mouth": tuple(name for name in POINTS if re.search("nos|mouth", name)),
}


def point_names(points: str | Sequence[str]) -> tuple[str, ...]:
    """Expand a subset's name, such as "me17". One point's name or a list of them stays as it is."""
    return SUBSETS.get(points, (points,)) if isinstance(points, str) else tuple(points)


def point_indices(names: Sequence[str], wanted: str | Sequence[str]) -> IntArray:
    """Where each wanted point stands among `names`."""
    wanted = point_names(wanted)
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"no point is called {unknown[0]!r}; there are {', '.join(names)}")
    return np.array([names.index(name) for name in wanted], dtype=int)


def group_indices(names: Sequence[str]) -> dict[str, IntArray]:
    """Split the points into right eye, left eye and mouth. Unfamiliar points make one group."""
    if not set(names) <= set(POINTS):
        return {"face": np.arange(len(names))}
    groups = {group: np.flatnonzero(np.isin(names, members)) for group, members in GROUPS.items()}
    return {group: indices for group, indices in groups.items() if len(indices)}


def mirror_order(names: Sequence[str]) -> IntArray | None:
    """For each point, the index of its mirror twin; None if some point's twin is not known.

    Twins differ by the word "left" or "right". A point on the midline is its own twin: it is
    one of ours, or has the word "centre" in its name.
    """
    other_side = {"left": "right", "right": "left"}
    order = []
    for name in names:
        words = name.split("_")
        twin = "_".join(other_side.get(word, word) for word in words)
        if twin not in names or (twin == name and name not in POINTS and "centre" not in words):
            return None
        order.append(names.index(twin))
    return np.array(order)


def mirror_shape(shape: FloatArray, names: Sequence[str], width: float) -> FloatArray:
    """The shape in the mirrored photo, where what was the left eye is now the right one."""
    order = mirror_order(names)
    if order is None:
        raise InputError("these points cannot be mirrored: their names do not come in pairs")
    return shape[..., order, :] * [-1, 1] + [width - 1, 0]


def shape_size(shapes: FloatArray, names: Sequence[str]) -> FloatArray:
    """The length by which errors are divided, for shapes (..., points, 2).

    It is the distance between the pupils. Without them it is half the diagonal of the box
    around the points, which on a face is about as long.
    """
    extent = np.fmax.reduce(shapes, axis=-2) - np.fmin.reduce(shapes, axis=-2)
    half_diagonal = np.linalg.norm(extent, axis=-1) / 2
    if not set(PUPILS) <= set(names):
        return half_diagonal
    right, left = point_indices(names, PUPILS)
    between_pupils = np.linalg.norm(shapes[..., left, :] - shapes[..., right, :], axis=-1)
    return np.where(between_pupils > 0, between_pupils, half_diagonal)
