"""What differs between two aligned images, beyond what resampling, compression and tone explain."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes, Flags, Floats
from ..reading.working import within
from .alignment import Laid
from .subjects import resized

_BLUR = 1.0  # pixels: evens out resampling filters and the ringing of JPEG
_SOFTER = 1.3, 1.8, 2.6  # times that for the sharper image, if the other was enlarged or blurred
_COARSER = 2.0  # pixels: the blur of both,
_PERVASIVE = 1.5  # if a quarter of the pixels are further apart than these grey levels,
_SCATTERED = 0.15  # and the differences span this share of the diagonal
_NOISE = 11  # grey levels that compression leaves after the blur,
_NOISE_GROWTH = 4  # and so many times the usual residual,
_EDGE = 0.14  # and this share of the contrast nearby, for a fraction of a pixel's misfit
_LEAST_AREA = 5  # pixels of one difference: part of a digit in small print
_MOST_RESIDUAL = 1.5, 0.06  # grey levels, plus a share of the deviation: the usual one of a copy
_KNOTS = 16  # of a tone curve
_SCATTER = 32  # grey levels between quartiles: a tone that becomes so many is that of an edit
_SAMPLE = 6000  # pixels that it is fitted to
_BENDS = 64, 128, 160, 192, 224  # tones at which the curve of a channel may bend
_DAMPING = 0.05  # squared grey levels

_WINDOW = 9  # pixels: the side of the patches that are correlated
_TEXTURE = 3  # grey levels: the deviation of a patch that shows something
_AGREEING = 0.7  # their correlation

_PAPER = 128, 16, 0.5  # its least tone, how much that varies, and its least share of a document
_PLAIN_AREA = 96**2  # pixels at which plainness is judged
_PLAIN_TONES = 6, 0.8  # so many of 64 tones make up this share of a plain image,
_PLAIN_CORNERS = 2e-3, 0.1  # and corners of this strength take up less than that share
_PLAIN_COLOUR = 14  # levels of red, green or blue by which two plain copies may differ
_GREY = 4  # levels of chroma that a grey image stays under
_CHROMA = 16, 0.35  # levels of chroma, plus a share of it, that compression and tone explain
_CLIPPED = 240  # level from which a channel may have lost its colour to brightening
_RECOLOURED = 0.01  # share of the frame


class _Residual(NamedTuple):
    usual: float  # its mean, as a share of the deviation
    upper: float  # its upper quartile, in grey levels
    found: Flags  # where the images differ


def is_plain(grey: Bytes) -> bool:
    """Whether it has a few flat tones and little else, as a flag has."""
    small = resized(grey, within((grey.shape[1], grey.shape[0]), _PLAIN_AREA))
    tones = np.sort(np.bincount(small.ravel() >> 2))[-_PLAIN_TONES[0] :]
    if tones.sum() < _PLAIN_TONES[1] * small.size:
        return False
    return bool((cv2.cornerMinEigenVal(small, 5) > _PLAIN_CORNERS[0]).mean() < _PLAIN_CORNERS[1])


def is_document(grey: Bytes) -> bool:
    """Whether it is mostly light paper, on which the least mark may matter."""
    sample = grey[::4, ::4]
    paper = int(np.median(sample))
    return bool(
        paper >= _PAPER[0] and np.mean(np.abs(sample - np.int16(paper)) <= _PAPER[1]) >= _PAPER[2]
    )


def _blurred(pixels: Bytes, sigma: float = _BLUR) -> Floats:
    side = 2 * round(2.4 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(pixels.astype(np.float32), (side, side), sigma), np.float32)


def agreement(laid: Laid) -> tuple[Flags, Flags]:
    """Where either image has texture, and where they have the same."""

    def mean(values: Floats) -> Floats:
        return np.asarray(cv2.blur(values, (_WINDOW, _WINDOW)), np.float32)

    a, b = _blurred(laid.a), _blurred(laid.b)
    mean_a, mean_b = mean(a), mean(b)
    own, other = mean(a * a) - mean_a**2, mean(b * b) - mean_b**2
    textured = laid.valid & (np.maximum(own, other) > _TEXTURE**2)
    least = _AGREEING * np.sqrt(np.maximum(own, 0.25) * np.maximum(other, 0.25))
    return textured, textured & (mean(a * b) - mean_a * mean_b > least)


def differing(laid: Laid) -> Flags:
    """Where the grey pixels differ. All of them, if the two are only roughly alike."""
    _, upper, found = _beyond_blur(laid, _BLUR)
    # Dithering and resizing without a filter leave something everywhere, but only fine grain.
    grainy = upper > _PERVASIVE and found.any() and _is_scattered(found) and not is_document(laid.a)
    return _beyond_blur(laid, _COARSER).found if grainy else found


def _is_scattered(found: Flags) -> bool:
    """Whether it spans more than one edit would."""
    *_, width, height = cv2.boundingRect(found.view(np.uint8))
    return bool(np.hypot(width, height) > _SCATTERED * np.hypot(*found.shape))


def _beyond_blur(laid: Laid, sigma: float) -> _Residual:
    """With both blurred so much, and the sharper one more if that helps."""
    a, b = _blurred(laid.a, sigma), _blurred(laid.b, sigma)
    best = _beyond_tone(a, b, laid.valid)
    if best.found.any():
        sharpness = [
            cv2.norm(cv2.Laplacian(each, -1), cv2.NORM_L1) / (each.std() + 1) for each in (a, b)
        ]
        sharp, soft = (laid.a, b) if sharpness[0] > sharpness[1] else (laid.b, a)
        for factor in _SOFTER:
            softer = _beyond_tone(_blurred(sharp, factor * sigma), soft, laid.valid)
            if softer.usual >= best.usual:
                break
            best = softer
    return best


def located(laid: Laid, changed: Flags) -> Flags:
    """``changed``, less what differs only because the changes had bent the tone curve."""
    rest = laid.valid & (cv2.dilate(changed.view(np.uint8), np.ones((9, 9), np.uint8)) == 0)
    if 2 * rest.sum() < laid.valid.sum():
        return changed
    again = _beyond_tone(_blurred(laid.a), _blurred(laid.b), laid.valid, rest).found
    return both if (both := changed & again).any() else changed


def _sample(valid: Flags) -> NDArray[np.intp]:
    step = 1 + int(np.count_nonzero(valid)) // _SAMPLE
    chosen = step * np.flatnonzero(valid.ravel()[::step])
    return chosen if len(chosen) else np.flatnonzero(valid)


def _beyond_tone(a: Floats, b: Floats, valid: Flags, fitted: Flags | None = None) -> _Residual:
    """Either image may have clipped tones."""
    chosen, fits = _sample(valid if fitted is None else fitted), []
    for source, target in ((a, b), (b, a)):
        x, y = source.ravel()[chosen], target.ravel()[chosen]
        curve = _tone_curve(x, y)
        misfit = np.abs(curve[np.rint(x).astype(np.uint8)] - y)
        fits.append((float(misfit.mean() / (y.std() + 1)), misfit, y, curve, source, target))
    usual, misfit, y, curve, source, target = min(fits, key=lambda fit: fit[0])
    ranks = [len(misfit) // 2, 3 * len(misfit) // 4]
    noise, upper = np.partition(misfit, ranks)[ranks].tolist()
    if noise > _MOST_RESIDUAL[0] + _MOST_RESIDUAL[1] * y.std():
        return _Residual(usual, upper, valid)
    residual = cv2.absdiff(cv2.LUT(cv2.convertScaleAbs(source), curve), target)
    contrast = cv2.morphologyEx(target, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    beyond = valid & (residual > _EDGE * contrast + (_NOISE + _NOISE_GROWTH * noise))
    if beyond.any():
        labels = np.asarray(cv2.connectedComponents(beyond.view(np.uint8))[1], np.int32)[beyond]
        beyond[beyond] = np.bincount(labels)[labels] >= _LEAST_AREA
    return _Residual(usual, upper, beyond)


def _tone_curve(x: Floats, y: Floats) -> Floats:
    """For each of 256 tones, what it becomes: a rising line through medians, which edits spare."""
    bins = (x * (_KNOTS / 256)).astype(np.int32)
    counts = np.bincount(bins)
    quartiles = (np.cumsum(counts) - counts + counts * np.c_[1:4] // 4)[:, counts > 0]
    (_, own, _), (low, other, high) = (np.sort(256.0 * bins + e)[quartiles] % 256 for e in (x, y))
    steady = high - low <= max(_SCATTER, (high - low).min())
    own, other = own[steady], np.maximum.accumulate(other[steady])
    slope = np.ptp(other) / max(np.ptp(own), 1)
    ends = other[0] - 256 * slope, other[-1] + 256 * slope
    curve = np.interp(range(256), [own[0] - 256, *own, own[-1] + 256], [ends[0], *other, ends[1]])
    return np.asarray(curve.clip(0, 255), np.float32)


def in_each_others_tones(grey: Laid, colour: Laid) -> Iterator[Laid]:
    """``grey``, with either image made anew from its channels, to be as like the other as it can.

    That undoes a channel that was clipped, and a conversion to grey by other weights.
    """
    chosen = _sample(grey.valid)
    for own, other in ((colour.a, grey.b), (colour.b, grey.a)):
        curves = np.maximum(np.arange(256)[:, None] - np.array([-1, *_BENDS]), 0)
        terms = curves[own.reshape(-1, 3)[chosen]].reshape(len(chosen), -1).astype(float)
        terms, wanted = np.c_[terms, np.full(len(chosen), 255)], other.ravel()[chosen]
        # Damped, so that the few pixels of an edit cannot bend a curve.
        normal = terms.T @ terms + _DAMPING * len(chosen) * np.eye(terms.shape[1])
        *weights, level = np.linalg.solve(normal, terms.T @ wanted)
        table = (curves @ np.reshape(weights, (3, -1)).T + 255 * level / 3).astype(np.float32)
        made = np.asarray(cv2.transform(cv2.LUT(own, table[None]), np.ones((1, 3))))
        yield grey._replace(a=np.rint(made.clip(0, 255)).astype(np.uint8), b=other)


def recoloured(laid: Laid, plain: bool) -> Flags:
    """Where RGB pixels differ in colour. Only a plain image may not be made grey or brighter."""
    a, b = _blurred(laid.a), _blurred(laid.b)
    if plain:
        contrast = cv2.morphologyEx(a, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
        found = np.abs(a - b).max(axis=2) > _PLAIN_COLOUR + contrast
    else:
        own, other = ((e[..., 0] - e[..., 1]) / 2 + 0.5j * (e[..., 2] - e[..., 1]) for e in (a, b))
        if min(np.abs(each[laid.valid]).max() for each in (own, other)) < _GREY:
            return np.zeros_like(laid.valid)
        own, other = own - own[laid.valid].mean(), other - other[laid.valid].mean()  # white balance
        if own[laid.valid].std() < other[laid.valid].std():
            own, other = other, own
        gain = other[laid.valid].std() / max(own[laid.valid].std(), 1e-3)  # saturation
        found = np.abs(other - gain * own) > _CHROMA[0] + _CHROMA[1] * np.abs(other)
        for light, dark in ((a, b), (b, a)):
            found &= (light.max(axis=2) < _CLIPPED) | (light < dark - _NOISE).any(axis=2)
    found &= laid.valid
    return np.asarray(found & (found.sum() > _RECOLOURED * laid.valid.sum()))
