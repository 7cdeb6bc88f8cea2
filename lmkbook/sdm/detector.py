"""A cascade of linear steps from the mean shape to the face."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lmkbook.arrays import FloatArray, Pixels
from lmkbook.datasets.crops import CROP_FRAME, FaceCrops
from lmkbook.detection import FaceDetector
from lmkbook.detector import Fit
from lmkbook.faces.degrade import bend, degrade
from lmkbook.faces.frames import (
    VIEW_CENTRE,
    Photo,
    compose,
    frame_scale,
    jitter,
    similarity,
    transform,
)
from lmkbook.faces.shape_prior import complete_shapes
from lmkbook.faces.variety import vary
from lmkbook.judged import JudgedDetector
from lmkbook.progress import progress
from lmkbook.sdm.features import nearby_features, stage_features
from lmkbook.sdm.hidden import HiddenLayer, fit_hidden_layer
from lmkbook.sdm.regression import local_regression, ridge_regression
from lmkbook.settings import Count, NonNegative, Positive, PositiveCount

STILL = 1.5  # pixels of the view: the last stages can follow a face that moves less


@dataclass(frozen=True)
class Stage:
    """One step, in the straightened view. It is linear in the features and the hidden units."""

    weights: FloatArray
    bias: FloatArray
    hidden: HiddenLayer

    def step(self, features: FloatArray, frame: FloatArray) -> FloatArray:
        """The (points, 2) move, in the photo's pixels."""
        move = self.hidden.extend(features[None]) @ self.weights + self.bias
        return move.reshape(-1, 2) @ frame[:, :2].T


@dataclass(eq=False, repr=False, kw_only=True)
class SDMDetector(JudgedDetector):
    """Supervised descent: each stage predicts, from the edges at the points, the error left.

    Parameters
    ----------
    zooms : sequence of float
        One a stage: how much the 100×100 view is enlarged. Early stages see far and coarsely.
    grid, cell
        Each point is described by grid × grid cells, `cell` pixels apart.
    neighbours : int or None
        In a stage with a zoom above 1, each point moves by the edges at itself and at this many
        of its nearest points. With None, it uses those of all points, as the other stages do.
    units : int
        How many learned features each point adds to its edges: see `HiddenLayer`. With 0, a stage
        is linear in the edges, as in the paper.
    ridge : float
        The penalty on the weights.
    copies : int
        How many times each face and its mirror image are used, each with a new start and spoiling.
    spoil, stretch : float
        The most that a copy is made harder, and how much half of them are reshaped: see `degrade`
        and `bend`.
    variety : float
        Scales the share of copies that get a new expression, glasses or a cut: see `vary`.
    start_jitter : float
        How far the starts stray from the face detector's frame: see `jitter`.
    face_detector : "network" or "haar"
        What finds the faces, in training and in `detect`.
    passes : int
        How many times the whole cascade runs.

    Attributes
    ----------
    stages_ : list of Stage
    training_errors_ : (stages + 1,) array
        The mean error in pixels of the view, at the start and after each stage.
    """

    method = "sdm"
    judge_spacing = 1

    zooms: Sequence[Positive] = (0.27, 0.4, 0.6, 0.85, 1.2, 1.5)
    grid: PositiveCount = 4
    cell: Positive = 3
    neighbours: Count | None = 3
    units: Count = 24
    ridge: Positive = 16
    copies: PositiveCount = 5
    spoil: NonNegative = 1.8
    stretch: NonNegative = 0.3
    variety: NonNegative = 1.3
    start_jitter: NonNegative = 2.1
    face_detector: FaceDetector = "network"
    passes: PositiveCount = 1
    random_state: Count = 0

    stages_: list[Stage] = field(init=False)
    training_errors_: FloatArray = field(init=False)

    def _fit(self, faces: FaceCrops, rng: np.random.Generator) -> None:
        photos, truths = self._spoiled_copies(faces.with_mirrors(), rng)
        shapes = np.array([transform(self._start(rng), self.mean_shape_) for _ in photos])
        self.stages_, errors = [], [_mean_error(shapes, truths)]

        width = len(faces.names) * (8 * self.grid**2 + 2)
        features, frames = np.empty((len(photos), width), np.float32), np.empty((len(photos), 2, 3))
        for number, zoom in enumerate(self.zooms):
            if number:
                shapes = _unsettle(shapes, truths, rng)
            for i, photo in enumerate(progress(photos, f"Stage {number + 1}")):
                features[i], frames[i] = self._features(photo, shapes[i], zoom)
            wanted = (truths - shapes) @ np.linalg.inv(frames[:, :, :2]).swapaxes(1, 2)
            stage = self._fit_stage(features, wanted, zoom, rng)
            shapes += [stage.step(*sample) for sample in zip(features, frames)]
            self.stages_.append(stage)
            errors.append(_mean_error(shapes, truths))
        self.training_errors_ = np.array(errors)

    def _spoiled_copies(
        self, faces: FaceCrops, rng: np.random.Generator
    ) -> tuple[Pixels, FloatArray]:
        which = np.tile(np.arange(len(faces)), self.copies)
        truths = transform(CROP_FRAME, complete_shapes(faces.shapes))[which]
        photos = faces.crops[which]
        for i in progress(range(len(photos)), "Spoiling copies"):
            photos[i], truths[i] = vary(photos[i], truths[i], faces.names, self.variety, rng)
            if rng.random() < 0.5:
                photos[i], truths[i] = bend(photos[i], truths[i], self.stretch, rng)
            photos[i] = degrade(photos[i], truths[i], self.spoil * rng.random(), rng)
        return photos, truths

    def _start(self, rng: np.random.Generator) -> FloatArray:
        """A frame as poor as those of Viola-Jones, which often misjudges size."""
        size = np.exp(0.04 * self.start_jitter * rng.normal())
        frame = compose(CROP_FRAME, similarity(size, centre=VIEW_CENTRE))
        return jitter(frame, self.start_jitter * rng.uniform(0.2, 1.3), rng)

    def _fit_stage(
        self, features: FloatArray, wanted: FloatArray, zoom: float, rng: np.random.Generator
    ) -> Stage:
        descriptors = features[:, : -self.mean_shape_.size].reshape(*wanted.shape[:2], -1)
        hidden = fit_hidden_layer(descriptors, wanted, self.units, rng)
        features, wanted = hidden.extend(features), wanted.reshape(len(wanted), -1)
        # Far edges say little about the last pixel, but they do say who the training face is.
        if zoom > 1 and self.neighbours is not None:
            allowed = nearby_features(self.mean_shape_, self.neighbours, self.grid, self.units)
            weights, bias = local_regression(features, wanted, self.ridge, allowed)
        else:
            weights, bias = ridge_regression(features, wanted, self.ridge)
        # Half precision is enough, and a saved model then packs into half the space.
        return Stage(weights.astype(np.float16).astype(np.float32), bias, hidden)

    def steps(self, grey: Photo, frame: FloatArray) -> FloatArray:
        """The shape in the photo at the start and after each stage: (stages + 1, points, 2)."""
        return self._descend(grey, transform(frame, self.mean_shape_))

    def _descend(self, grey: Photo, shape: FloatArray, first: int = 0) -> FloatArray:
        path = [shape]
        for zoom, stage in zip(self.settings_["zooms"][first:], self.stages_[first:]):
            path.append(path[-1] + stage.step(*self._features(grey, path[-1], zoom)))
        return np.array(path)

    def _locate(self, grey: Photo, frame: FloatArray) -> FloatArray:
        return self.steps(grey, frame)[-1]

    def fit_next(self, grey: Photo, shape: FloatArray) -> Fit:
        """Run only the last three stages, from `shape` itself, unless the face has moved."""
        if len(self.stages_) > 3:
            near = self._descend(grey, shape, first=-3)[-1]
            moved = np.linalg.norm((near - shape).mean(axis=0)) / frame_scale(self.frame_of(shape))
            if moved < STILL:
                return Fit(near, self.judge_(grey, near))
        return super().fit_next(grey, shape)

    def _features(
        self, grey: Photo, shape: FloatArray, zoom: float
    ) -> tuple[FloatArray, FloatArray]:
        grid, cell = self.settings_["grid"], self.settings_["cell"]
        return stage_features(grey, shape, self.mean_shape_, zoom, grid, cell)


def _unsettle(shapes: FloatArray, truths: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Add to each sample's error a part of another's.

    A stage does better on its own training faces than it will on new ones. Left alone, the next
    stage would learn to expect too little error.
    """
    borrowed = (shapes - truths)[rng.permutation(len(shapes))]
    return shapes + borrowed * rng.uniform(0, 0.6, (len(shapes), 1, 1))


def _mean_error(shapes: FloatArray, truths: FloatArray) -> float:
    return float(np.linalg.norm(shapes - truths, axis=2).mean() / CROP_FRAME[0, 0])
