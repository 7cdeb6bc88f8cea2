"""The harder copies of a face that the networks train on."""

from collections.abc import Sequence

import cv2
import numpy as np

from lmkbook.arrays import FloatArray, Pixels
from lmkbook.faces.degrade import bend, degrade
from lmkbook.faces.variety import cover, vary


def augment(
    image: Pixels, shape: FloatArray, names: Sequence[str], rng: np.random.Generator
) -> tuple[Pixels, FloatArray]:
    """Another expression, build, cover, lighting and resolution. Hidden points stay NaN."""
    known, moved = ~np.isnan(shape).any(axis=1), shape.copy()
    names = np.array(names)[known].tolist()
    image, shape = vary(image, shape[known], names, 0.7, rng)
    if rng.random() < 0.5:
        image, shape = bend(image, shape, 0.7, rng)
    image = degrade(cover(image, shape, names, rng), shape, 1.1 * rng.random(), rng)
    if rng.random() < 0.15:
        zoom = rng.uniform(0.2, 0.6)
        small = cv2.resize(image, [round(zoom * len(image))] * 2, interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, image.shape[::-1])
    moved[known] = shape
    return image, moved
