"""A cascade of linear steps from the mean shape to the face."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lmkbook.arrays import FloatArray, Pixels
from lmkbook.datasets.crops import CROP_FRAME, FaceCrops
from lmkbook.detector import Detector
from lmkbook.errors import InputError
from lmkbook.faces.degrade import bend, degrade
from lmkbook.faces.frames import jitter, transform
from lmkbook.faces.shape_prior import complete_shapes
from lmkbook.progress import progress
from lmkbook.sdm.features import stage_features
from lmkbook.sdm.regression import ridge_regression


@dataclass(frozen=True)
class Stage:
    """One step: `features @ weights + bias` moves every point, in the straightened view."""

    weights: FloatArray
    bias: FloatArray

    def step(self, features: FloatArray, frame: FloatArray) -> FloatArray:
        """The (points, 2) move, in the photo's pixels."""
        return (features @ self.weights + self.bias).reshape(-1, 2) @ frame[:, :2].T


@dataclass(eq=False, repr=False, kw_only=True)
class SDMDetector(Detector):
    """Supervised descent: each stage predicts, from the edges at the points, the error left.

    Parameters
    ----------
    zooms : sequence of float
        One a stage: how much the 100×100 view is enlarged. Early stages see far and coarsely.
    grid, cell
        Each point is described by grid × grid cells, `cell` pixels apart.
    ridge : float
        The penalty on the weights.
    copies : int
        How many times each face and its mirror image are used, each with a new start and spoiling.
    spoil, stretch : float
        The most that a copy is made harder, and how much half of them are reshaped: see `degrade`
        and `bend`.
    start_jitter : float
        How far the starts stray from the finder's frame: see `jitter`.
    passes : int
        How many times the whole cascade runs.

    Attributes
    ----------
    stages_ : list of Stage
    training_errors_ : (stages + 1,) array
        The mean error in pixels of the view, at the start and after each stage.
    """

    method = "sdm"
    is_quick = True

    zooms: Sequence[float] = (0.35, 0.5, 0.75, 1.1, 1.4)
    grid: int = 4
    cell: float = 3
    ridge: float = 12
    copies: int = 5
    spoil: float = 1
    stretch: float = 0.7
    start_jitter: float = 2
    passes: int = 1
    random_state: int = 0

    stages_: list[Stage] = field(init=False)
    training_errors_: FloatArray = field(init=False)

    def _fit(self, faces: FaceCrops, rng: np.random.Generator) -> None:
        if min(len(self.zooms), self.copies, self.grid, self.cell, self.ridge, *self.zooms) <= 0:
            raise InputError("zooms, grid, cell, ridge and copies must all be above zero")
        faces = faces.with_mirrors()
        which = np.tile(np.arange(len(faces)), self.copies)
        truths = transform(CROP_FRAME, complete_shapes(faces.shapes))[which]
        photos = faces.crops[which]
        for i in progress(range(len(photos)), "Spoiling copies"):
            if rng.random() < 0.5:
                photos[i], truths[i] = bend(photos[i], truths[i], self.stretch, rng)
            photos[i] = degrade(photos[i], truths[i], self.spoil * rng.random(), rng)
        starts = (jitter(CROP_FRAME, self.start_jitter * rng.uniform(0.2, 1.3), rng) for _ in which)
        shapes = np.array([transform(start, self.mean_shape_) for start in starts])
        self.stages_, errors = [], [_mean_error(shapes, truths)]

        width = len(faces.names) * (8 * self.grid**2 + 2)
        features, frames = np.empty((len(which), width), np.float32), np.empty((len(which), 2, 3))
        for number, zoom in enumerate(self.zooms):
            if number:
                shapes = _unsettle(shapes, truths, rng)
            for i, photo in enumerate(progress(photos, f"Stage {number + 1}")):
                features[i], frames[i] = self._features(photo, shapes[i], zoom)
            wanted = (truths - shapes) @ np.linalg.inv(frames[:, :, :2]).swapaxes(1, 2)
            weights, bias = ridge_regression(features, wanted.reshape(len(which), -1), self.ridge)
            # Half precision is enough, and a saved model then packs into half the space.
            stage = Stage(weights.astype(np.float16).astype(np.float32), bias)
            shapes += [stage.step(*sample) for sample in zip(features, frames)]
            self.stages_.append(stage)
            errors.append(_mean_error(shapes, truths))
        self.training_errors_ = np.array(errors)

    def steps(self, grey: Pixels, frame: FloatArray) -> FloatArray:
        """The shape in the photo at the start and after each stage: (stages + 1, points, 2)."""
        path = [transform(frame, self.mean_shape_)]
        for zoom, stage in zip(self.zooms, self.stages_):
            path.append(path[-1] + stage.step(*self._features(grey, path[-1], zoom)))
        return np.array(path)

    def _locate(self, grey: Pixels, frame: FloatArray) -> FloatArray:
        return self.steps(grey, frame)[-1]

    def _features(
        self, grey: Pixels, shape: FloatArray, zoom: float
    ) -> tuple[FloatArray, FloatArray]:
        return stage_features(grey, shape, self.mean_shape_, zoom, self.grid, self.cell)


def _unsettle(shapes: FloatArray, truths: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Add to each sample's error a part of another's.

    A stage does better on its own training faces than it will on new ones. Left alone, the next
    stage would learn to expect too little error.
    """
    borrowed = (shapes - truths)[rng.permutation(len(shapes))]
    return shapes + borrowed * rng.uniform(0, 0.6, (len(shapes), 1, 1))


def _mean_error(shapes: FloatArray, truths: FloatArray) -> float:
    return float(np.linalg.norm(shapes - truths, axis=2).mean() / CROP_FRAME[0, 0])
