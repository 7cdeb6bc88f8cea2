"""Load a shipped model by name, or a saved one by path."""

import os
from pathlib import Path

from lmkbook.detector import Detector
from lmkbook.errors import InputError
from lmkbook.fdpca.detector import FDPCADetector
from lmkbook.files import PRETRAINED
from lmkbook.heatmap.detector import HeatmapDetector
from lmkbook.mkl.detector import MKLDetector
from lmkbook.sdm.detector import SDMDetector
from lmkbook.storage import is_model, read_model, rebuild

DETECTORS: dict[str, type[Detector]] = {
    kind.method: kind for kind in (HeatmapDetector, MKLDetector, FDPCADetector, SDMDetector)
}
DEFAULT_MODEL = "heatmap"


def load_model(model: str | os.PathLike[str] | None = None) -> Detector:
    """Load the default model, a shipped one by its method's name, or the file that `save` wrote."""
    if model is None:
        model = DEFAULT_MODEL
    elif model in DETECTORS and is_model(model):
        raise InputError(
            f"{model} is both a shipped model and a file here; write ./{model}, or rename the file"
        )
    path = PRETRAINED / f"{model}.npz" if model in DETECTORS else Path(model)
    if not path.exists():
        raise InputError(f"{model}: no such file, nor one of {', '.join(DETECTORS)}")
    contents = read_model(path)
    try:
        for key in "settings", "settings_":  # JSON has no tuples
            pairs = contents[key].items()
            contents[key] = {name: tuple(v) if isinstance(v, list) else v for name, v in pairs}
        detector = DETECTORS[contents["method"]](**contents["settings"])
        for name, kind in detector.learned_types().items():
            setattr(detector, name, rebuild(kind, contents[name]))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{model}: not an lmkbook model, or a damaged one") from error
    return detector
