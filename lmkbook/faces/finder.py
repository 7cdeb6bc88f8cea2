"""Find faces with the cascade of Viola and Jones (2001), from large faces to small ones.

The cascade judges one 20×20 window. Scanning a whole photo at every size is slow, so we scan
one band of sizes at a time, on a copy shrunk until that band's smallest face fills the window.
A caller who wants one face stops early and never pays for the fine bands.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lmkbook.arrays import Box, FloatArray, Pixels
from lmkbook.faces.frames import box_frame, compose, frame_box, frame_scale, similarity, warp
from lmkbook.faces.images import ImageSource, read_grey

WINDOW = 20
_local = threading.local()  # a cascade cannot be shared between threads


@dataclass(frozen=True)
class Candidate:
    """A place that may hold a face, and how many overlapping windows said so."""

    frame: FloatArray
    votes: int

    @property
    def box(self) -> Box:
        return frame_box(self.frame)


def smallest_face(image: Pixels) -> float:
    """The default limit: 5% of the short side or 30 pixels, whichever is larger."""
    return max(0.05 * min(image.shape[:2]), 30)


def find_candidates(
    grey: Pixels, min_face: float | None = None, angle: float = 0
) -> Iterator[Candidate]:
    """Yield possible faces, band by band. Some are false, and a face may come more than once.

    Parameters
    ----------
    grey : (height, width) uint8 array
    min_face : float, optional
        The width of the smallest box, in pixels. The default is `smallest_face`.
    angle : float
        Look for faces tilted by about this many degrees, clockwise.
    """
    smallest = 0.9 * (min_face or smallest_face(grey))  # a face needs windows on both sides of it
    largest = 1.3 * min(grey.shape)
    low = min(grey.shape) / 3.2
    if angle == 0 and low > smallest:  # most photos have one large, plain face: try a glance first
        yield from _band(grey, 1.2 * low, largest, angle, step=1.3, padding=2)
    while largest > smallest:
        low = smallest if low < 1.3 * smallest else low
        yield from _band(grey, low, largest, angle, step=1.15, padding=5)
        if low == smallest:
            return
        largest, low = 1.1 * low, low / 2


def search_harder(grey: Pixels, min_face: float | None = None) -> Iterator[Candidate]:
    """A last try for a large face that the edge cuts, or that the usual scan just misses."""
    smallest = max(min(grey.shape) / 5, min_face or smallest_face(grey))
    for angle in 0, -12, 12:
        yield from _band(grey, smallest, 1.5 * min(grey.shape), angle, step=1.1, padding=20)


def look_closer(grey: Pixels, frame: FloatArray) -> Candidate:
    """Scan the surroundings of a frame densely. A real face gathers many votes, a fluke few."""
    view = compose(
        frame, similarity(100 / 48, shift=(-18.2, -18.2))
    )  # the box spans 48 of 66 pixels
    # OpenCV tries every position, not every second one, for windows of twice its own size.
    found = _scan(warp(grey, view, (66, 66)), view, smallest=40, largest=60, step=1.1)
    return max(found, key=lambda candidate: candidate.votes, default=Candidate(frame, 0))


def find_faces(image: ImageSource, min_face: float | None = None, min_votes: int = 8) -> list[Box]:
    """The boxes (x, y, width, height) of upright faces, largest first, by the cascade alone."""
    grey = read_grey(image)
    boxes: list[Box] = []
    for candidate in find_candidates(grey, min_face):
        if not any(same_place(candidate.box, box) for box in boxes):
            confirmed = look_closer(grey, candidate.frame)
            if confirmed.votes >= min_votes:
                boxes.append(confirmed.box)
    return sorted(boxes, key=lambda box: -box[2])


def same_place(a: Box, b: Box) -> bool:
    """Whether two boxes share more than half of the smaller one."""
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0) > 0.5 * min(a[2] * a[3], b[2] * b[3])


def cascade() -> cv2.CascadeClassifier:
    """The cascade that Lienhart, Kuranov and Pisarevsky trained for OpenCV."""
    if not hasattr(_local, "cascade"):
        path = Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_alt2.xml"
        # Python reads the file, as OpenCV cannot open every non-ASCII path.
        xml = cv2.FileStorage(path.read_text("latin-1"), cv2.FILE_STORAGE_MEMORY)
        _local.cascade = cv2.CascadeClassifier()
        _local.cascade.read(xml.getFirstTopLevelNode())
    return _local.cascade


def _band(
    grey: Pixels, smallest: float, largest: float, angle: float, step: float, padding: int
) -> list[Candidate]:
    """Scan a shrunk and turned copy, padded so that a window can hang over the photo's edge."""
    scale, photo_size = smallest / WINDOW, np.array(grey.shape[::-1])
    size = np.rint(np.abs(similarity(1 / scale, angle)[:, :2]) @ photo_size) + 2 * padding
    view = similarity(scale, angle, (photo_size - size) / 2, (size - 1) / 2)
    found = _scan(warp(grey, view, (int(size[0]), int(size[1]))), view, 0, largest / scale, step)
    # Large faces first, but those with little support last.
    return sorted(found, key=lambda each: (each.votes < 2, -frame_scale(each.frame)))


def _scan(
    image: Pixels, view: FloatArray, smallest: int, largest: float, step: float
) -> list[Candidate]:
    # OpenCV skips windows of low contrast, which would lose every face in a dark photo.
    image = cv2.createCLAHE(3, (2, 2)).apply(image)
    sizes = (smallest, smallest), (round(largest), round(largest))
    windows = np.array(cascade().detectMultiScale(image, step, 0, 0, *sizes)).tolist()
    # Grouping drops a window that has no neighbour, so each goes in twice.
    boxes, counts = cv2.groupRectangles(2 * windows, 1, 0.2)
    return [
        Candidate(compose(view, box_frame((x, y, width, height))), int(count) // 2)
        for (x, y, width, height), count in zip(boxes, np.ravel(counts))
    ]
