import cv2
import numpy as np

from . import regions


def outline_all(views, groups, runner):
    out = []
    for g in groups:
        r = []
        for m in g.members:
            c = regions.centres(m.region, views[m.image].size)
            c = np.concatenate([c + d for d in ((4, 4), (4, -4), (-4, 4), (-4, -4))])
            r.append(cv2.convexHull(c.astype(np.float32))[:, 0].astype(float))
        out.append(r)
    return out
