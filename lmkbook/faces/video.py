"""Read a video file one frame at a time."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from lmkbook.arrays import Pixels
from lmkbook.errors import InputError

VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"}


def read_video(path: str | os.PathLike[str]) -> Iterator[Pixels]:
    """Yield each frame, upright and in RGB."""
    if not Path(path).is_file():
        raise InputError(f"{path}: No such file or directory")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # our one line says what is wrong
    video = cv2.VideoCapture(str(Path(path).resolve()))
    try:
        read, frame = video.read()
        if not read:
            raise InputError(f"{path}: not a video, or a damaged one")
        while read:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            read, frame = video.read()
    finally:
        video.release()
