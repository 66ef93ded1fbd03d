"""The hashes and the layout of docs/model-file.md, written out again in plain Python."""

import numpy as np

import l2s

TEXT, BIAS, HISTORY, PADDING = 0x1D2C3B4A, 0x3F4E5D6C, 0x4A5F6E7D, 0x5B6A7F8E


def fold(hash, value):
    hash = (hash ^ value) * 0x9E3779B97F4A7C15 % 2**64
    return hash ^ hash >> 32


def key(hash):
    hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9 % 2**64
    return (hash ^ hash >> 32) | 1


BIAS_KEY = key(BIAS)


def text_key(text):
    hash = TEXT
    for letter in text:
        hash = fold(hash, ord(letter))
    return key(hash)


def context_keys(actions, history):
    codes = [PADDING] * history + [text_key(ascii(action)) for action in actions]
    keys = []
    for n in range(1, history + 1):
        hash = HISTORY
        for code in codes[-n:]:
            hash = fold(hash, code)
        keys.append((key(hash), 1.0))
    return [*keys, (key(BIAS), 1.0)]


def keys_of(features):
    return l2s.Example(features).hashed()


def rows_of(learned, actions):
    """A learner's saved weights as dense rows by key. The row under None is all zeros."""
    saved = learned["weights"]["rows"]
    dense = np.zeros((len(saved["keys"]) + 1, actions), np.float32)
    dense[np.repeat(np.arange(len(saved["keys"])), saved["counts"]), saved["actions"]] = saved["entries"][0]
    return dict(zip([*saved["keys"].tolist(), None], dense, strict=True))


def total(rows, features):
    return sum((rows.get(key, rows[None]) * np.float32(value) for key, value in features), rows[None])
