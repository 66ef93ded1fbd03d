"""Handwritten words, letter by letter from dense pixels: python examples/ocr.py letter.data[.gz]"""

import sys

import numpy as np

import l2s
from l2s.formats import streams


def prepare(images, letters):
    """Each letter's pixels, and the products of neighbouring pixels, which show the direction of a stroke."""
    examples = []
    for i, image in enumerate(images):
        across, down = image[:, 1:] * image[:, :-1], image[1:] * image[:-1]
        falling, rising = image[1:, 1:] * image[:-1, :-1], image[1:, :-1] * image[:-1, 1:]
        features = np.concatenate([image, across, down, falling, rising], axis=None)
        examples.append(l2s.Example(features, letters and letters[i]))
    return examples


@l2s.task(prepare=prepare, history=2, markov_order=0, metrics=l2s.metrics.tag_scores)
def spell(search, examples):
    letters = []
    for ex in examples:
        letters.append(search.predict(ex, oracle=ex.label))
        search.loss(letters[-1] != ex.label)
    return letters


def read(path):
    """Three lists with an entry for each word: its 16 x 8 images, its letters and its fold."""
    X, y, folds, images, letters = [], [], [], [], []
    for _, letter, following, _, _, fold, *pixels in filter(None, map(str.split, streams.lines(path))):
        images.append(np.array(pixels, np.float32).reshape(16, 8))
        letters.append(letter)
        if following == "-1":
            X.append(images)
            y.append(letters)
            folds.append(int(fold))
            images, letters = [], []
    return X, y, folds


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    words = list(zip(*read(sys.argv[1]), strict=True))
    train = zip(*[(images, letters) for images, letters, fold in words if fold != 0], strict=True)
    test = zip(*[(images, letters) for images, letters, fold in words if fold == 0], strict=True)
    model = l2s.Model(spell, algorithm="dagger").fit(*train)
    print(f"letter accuracy {model.evaluate(*test)['accuracy']:.4f}")
