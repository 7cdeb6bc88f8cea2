"""Take the lighting out of a picture before a network sees it."""

import cv2
import numpy as np

from lmkbook.arrays import FloatArray, Pixels


def local_contrast(grey: Pixels, window: int = 15) -> FloatArray:
    """Each pixel's difference from the mean around it, over the mean size of such differences."""
    difference = cv2.subtract(grey, cv2.blur(grey, (window, window)), dtype=cv2.CV_32F)
    contrast = cv2.blur(cv2.convertScaleAbs(difference), (window, window))
    return difference / (contrast + np.float32(4))  # the 4 keeps noise in flat parts small
