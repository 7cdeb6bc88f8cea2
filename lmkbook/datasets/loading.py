"""Load a data set by its name or its path."""

import os

from lmkbook.datasets.dataset import Dataset
from lmkbook.datasets.named import READERS, named_folder


def load_dataset(source: str | os.PathLike[str] = "practice") -> Dataset:
    """Load "practice", "bioid", "muct" or "london"."""
    if source == "practice":
        from lmkbook.datasets.practice import practice_faces

        return practice_faces()
    return READERS[str(source)](named_folder(str(source)))
