"""Facial landmark detection, taught by building it.

>>> import lmkbook
>>> faces = lmkbook.load_model().detect(lmkbook.portrait())
>>> x, y = faces[0].points["right_pupil"]
"""

from lmkbook.datasets.dataset import Dataset, Sample
from lmkbook.datasets.loading import load_dataset
from lmkbook.errors import InputError
from lmkbook.evaluation.report import Report
from lmkbook.evaluation.results import load_results
from lmkbook.evaluation.running import evaluate
from lmkbook.faces.drawing import draw_faces
from lmkbook.faces.face import Face
from lmkbook.faces.images import portrait, read_image
from lmkbook.faces.points import POINTS, SUBSETS
from lmkbook.fdpca.detector import FDPCADetector
from lmkbook.heatmap.detector import HeatmapDetector
from lmkbook.mkl.detector import MKLDetector
from lmkbook.models import load_model
from lmkbook.sdm.detector import SDMDetector

__all__ = [
    "POINTS",
    "SUBSETS",
    "Dataset",
    "FDPCADetector",
    "Face",
    "HeatmapDetector",
    "InputError",
    "MKLDetector",
    "Report",
    "SDMDetector",
    "Sample",
    "draw_faces",
    "evaluate",
    "load_dataset",
    "load_model",
    "load_results",
    "portrait",
    "read_image",
]
