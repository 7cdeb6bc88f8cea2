"""The base of the methods whose confidence comes from a separate `Judge`."""

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np

from lmkbook.arrays import FloatArray
from lmkbook.confidence import Judge, fit_judge
from lmkbook.datasets.crops import FaceCrops
from lmkbook.datasets.dataset import Dataset
from lmkbook.detector import Detector, Fit
from lmkbook.faces.frames import Photo


class JudgedDetector(Detector):
    """`MKLDetector`, `FDPCADetector` or `SDMDetector`.

    Attributes
    ----------
    judge_ : Judge
        The source of each face's confidence.
    """

    judge_spacing: ClassVar[int] = 24  # see `fit_judge`
    judge_: Judge

    @abstractmethod
    def _fit(self, faces: FaceCrops, rng: np.random.Generator) -> None: ...

    def _hurried(self) -> Detector:
        """A stand-in that makes the same kinds of mistake in less time, to train the judge on."""
        return self

    def fit(self, dataset: Dataset | FaceCrops, judge: bool = True) -> Self:
        """Learn every point that the data set labels.

        Parameters
        ----------
        dataset : Dataset, or the result of `crop_faces`
        judge : bool
            False skips the confidence, for quick experiments: `locate` works, `detect` does not.
        """
        with self._training(dataset) as (new, faces):
            new._fit(faces, np.random.default_rng(self.random_state))
            if judge:
                rng, locate = np.random.default_rng(self.random_state), new._hurried()._locate
                new.judge_ = fit_judge(faces, new.mean_shape_, locate, rng, self.judge_spacing)
        return self

    def fit_frame(self, grey: Photo, frame: FloatArray) -> Fit:
        shape = self.locate(grey, frame)
        return Fit(shape, self.judge_(grey, shape))
