"""SIFT features at a working size that suits the image."""

import cv2
import numpy as np

from .features import Features
from .reading import ImageLike, gather


def extract(image: ImageLike, *, detail: str = "default") -> Features:
    (source,) = gather(image)
    picture = source.read(lambda s: tuple(round(v * min(1, 640 / max(s))) for v in s))
    sift = cv2.SIFT.create(2500, 3, 0.02, 10, 1.6, cv2.CV_8U, True)
    found, descriptors = sift.detectAndCompute(picture.pixels, None)
    keypoints = np.array([(*k.pt, k.size, np.deg2rad(k.angle)) for k in found]).reshape(-1, 4)
    step = picture.size[0] / picture.pixels.shape[1]
    keypoints[:, :2] = (keypoints[:, :2] + 0.5) * step - 0.5
    keypoints[:, 2] *= step
    return Features(keypoints, descriptors if found else [], size=picture.size, name=source.name)
