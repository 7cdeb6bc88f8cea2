"""Turn studio photos into something nearer to everyday ones, to choose settings on."""

import numpy as np

from lmkbook.arrays import Pixels
from lmkbook.datasets.dataset import Dataset, Sample
from lmkbook.faces.degrade import blend, blur, clutter, degrade
from lmkbook.faces.frames import invert, similarity, transform, warp
from lmkbook.faces.points import shape_size

_SIZE = (400, 300)


def everyday(dataset: Dataset, amount: float = 1, random_state: int = 0) -> Dataset:
    """Each face smaller, tilted, off centre, amid clutter, badly lit, at times partly hidden."""
    samples = (_everyday(sample, amount, [random_state, i]) for i, sample in enumerate(dataset))
    return Dataset(samples, f"everyday {dataset.name}", dataset.parts)


def _everyday(sample: Sample, amount: float, seed: list[int]) -> Sample:
    rng = np.random.default_rng(seed)
    size, centre = rng.uniform(26, 70), np.nanmean(sample.shape, axis=0)
    place = rng.uniform(0.9 * size, np.array(_SIZE) - 0.9 * size)  # the edge may cut the head
    scale = size / float(shape_size(sample.shape, sample.names))
    matrix = similarity(scale, amount * rng.normal(0, 9), place - centre, centre)
    shape = transform(matrix, sample.shape)

    def render() -> Pixels:
        rng = np.random.default_rng([*seed, 1])
        image = warp(sample.grey, invert(matrix), _SIZE)
        y, x = np.indices(image.shape)
        head = np.hypot((x - place[0]) / 1.5, (y - place[1]) / 2) < size
        image = blend(clutter(image.shape, rng, 150), image, blur(head.astype(np.float32), 2))
        return degrade(image, shape, amount, rng)

    return Sample(sample.name, sample.subject, render, shape, sample.names, sample.tags)
