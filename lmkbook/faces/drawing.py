"""Draw faces on the pixels of a photo, without matplotlib."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from lmkbook.arrays import FloatArray, Pixels
from lmkbook.faces.face import Face
from lmkbook.faces.frames import invert, transform
from lmkbook.faces.images import ImageSource, read_image
from lmkbook.faces.points import contours

_YELLOW, _BLUE, _BLACK = (240, 228, 66), (86, 180, 233), (0, 0, 0)
_FRACTION_BITS = 4  # OpenCV takes sub-pixel positions as fixed-point integers


def draw_faces(image: ImageSource, faces: Iterable[Face]) -> Pixels:
    """An RGB copy of the photo with each face's box, and its points or their contours."""
    canvas = _colour_copy(read_image(image))
    for face in faces:
        x, y, width, height = (round(value) for value in face.box)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), _BLUE, max(width // 150, 1))
        _draw_shape(canvas, face.shape, face.names, max(width / 75, 1))
    return canvas


def thumbnail_png(face: Face, zoom: int = 2) -> bytes | None:
    """A close-up of a face with its points, as a PNG file."""
    if face.thumbnail is None or face.thumbnail_frame is None:
        return None
    canvas = cv2.resize(_colour_copy(face.thumbnail), None, None, zoom, zoom, cv2.INTER_CUBIC)
    shape = transform(invert(face.thumbnail_frame), face.shape)
    _draw_shape(canvas, (shape + 0.5) * zoom - 0.5, face.names, 2.2)
    return cv2.imencode(".png", canvas[..., ::-1])[1].tobytes()


def _colour_copy(image: Pixels) -> Pixels:
    return image.copy() if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def _draw_shape(canvas: Pixels, shape: FloatArray, names: Sequence[str], radius: float) -> None:
    unit, (lines, dots) = 2**_FRACTION_BITS, contours(names)
    fixed = np.rint(shape * unit).astype(np.int32)
    for colour, size, width in (_BLACK, 1.4 * radius, radius), (_YELLOW, radius, 0.6 * radius):
        paths = [fixed[line] for line in lines]
        cv2.polylines(canvas, paths, False, colour, round(width), cv2.LINE_AA, _FRACTION_BITS)
        for centre in fixed[dots].tolist():
            cv2.circle(canvas, centre, round(size * unit), colour, -1, cv2.LINE_AA, _FRACTION_BITS)
