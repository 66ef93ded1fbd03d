"""Figure and ground, in sweeps over an image: python examples/horses.py TRAIN.tsv TEST.tsv

A line has a name, a square image's RGB bytes in hexadecimal, and its mask in 0s and 1s, with tabs between the three.
"""

import sys
from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter

import l2s
from l2s.formats.streams import lines

SWEEPS, REACH = 3, 6


def pixel_features(image):
    """Each pixel's place, colour and contrast, and how much commoner its colour is in the middle than at the rim."""
    size, grey = len(image), image.mean(2)
    rows, columns = np.indices(grey.shape)
    middle = np.minimum.reduce([rows, columns, size - 1 - rows, size - 1 - columns]) >= size // 5
    planes = [rows // 2 * size + columns // 2, colours(image), (grey - gaussian_filter(grey, 2)) // 12]
    planes += [np.round(2 * gaussian_filter(odds(image, middle), blur)) for blur in (0, 1)]
    return named("pixel", planes)


def mask_features(image, likeness, mask):
    """What the last sweep found around each pixel, among those that look like it, and in its colour anywhere."""
    planes = [np.round(8 * gaussian_filter(mask * 1.0, blur)) for blur in (1, 3, (3, 0))]
    for near in slice(None), slice(REACH - 2, REACH + 3):
        weights = likeness[..., near, near]
        planes.append(np.round(10 * (weights * around(mask)[..., near, near]).sum((2, 3)) / weights.sum((2, 3))))
    planes += [np.round(2 * gaussian_filter(odds(image, mask), blur)) for blur in (0, 1)]
    return named("mask", planes)


def around(plane):
    return sliding_window_view(np.pad(plane, REACH, "edge"), (2 * REACH + 1,) * 2)


def colours(image):
    return (image // 32) @ [64, 8, 1]


def odds(image, mask):
    """The log-odds that a pixel is under the mask, by its colour in this image."""
    _, bins = np.unique(colours(image), return_inverse=True)
    inside, outside = (np.bincount(bins.ravel(), each.ravel()) + 0.5 for each in (mask, ~mask))
    return np.log(inside / outside)[bins.reshape(mask.shape)]


def named(kind, planes):
    rows = np.stack(planes, -1).reshape(-1, len(planes)).astype(int).tolist()
    return [[f"{kind}{plane}={value}" for plane, value in enumerate(row)] for row in rows]


def prepare(image, mask):
    return image, l2s.features.examples_of(pixel_features(image), None if mask is None else mask.ravel().tolist())


def iou(gold, predicted):
    return np.mean([(a & b).sum() / max(1, (a | b).sum()) for a, b in zip(gold, predicted, strict=True)])


@l2s.task(prepare=prepare, history=0, defaults={"algorithm": "dagger", "epochs": 3})
def segment(search, item):
    image, pixels = item
    distances = sum(abs(around(plane) - plane[..., None, None]) for plane in np.float32(image).transpose(2, 0, 1))
    likeness, context = np.exp(-distances / 30), [[]] * len(pixels)
    for sweep in range(SWEEPS):
        found = [search.predict([ex, *more], ex.label, learner=sweep) for ex, more in zip(pixels, context, strict=True)]
        mask = np.reshape(found, image.shape[:2])
        context = mask_features(image, likeness, mask)
    search.loss(lambda: sum(each != ex.label for each, ex in zip(found, pixels, strict=True)))
    return mask


def read(path):
    X, y = [], []
    for _, pixels, bits in map(str.split, lines(path)):
        size = isqrt(len(bits))
        X.append(np.reshape(list(bytes.fromhex(pixels)), (size, size, 3)))
        y.append(np.reshape([bit == "1" for bit in bits], (size, size)))
    return X, y


if __name__ == "__main__":
    train, (X, y) = map(read, sys.argv[1:])
    print(f"IoU {iou(y, l2s.Model(segment).fit(*train).predict(X)):.4f}")
