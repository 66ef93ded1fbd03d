"""A frozen Hugging Face model, as one vector for each word."""

import math
import os
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from l2s._util.extras import needing
from l2s.encoders import pretrained
from l2s.errors import L2SError

with needing("encoders"):
    import torch
    import transformers

BATCH = 1024  # pieces, padding included
LONGEST_WINDOW = 256  # pieces; attention is quadratic, and more context adds little
LONGEST_WORD = 32  # pieces that are kept of one word
NARROWEST = 8  # pieces in a batch's rows; a model that shortens the text fails on fewer
BARE = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
SAMPLE = "the cat sees a dog , and the dog eats a fish"


class Window(NamedTuple):
    """Some words of a sentence. Only those in `kept` take their vectors from it; the others are context."""

    sentence: int
    words: range
    kept: range
    pieces: int


class Transformer:
    """It reads the mean of some `layers`, counted from 1."""

    def __init__(self, name: str, revision: str | None, layers: Sequence[int] | None, device: str) -> None:
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        self._name, self._device, self._lock = name, device, threading.Lock()
        try:
            with pretrained.quiet():
                self._model, missing = pretrained.text_model(name, **options)
                self._tokenizer = self._new_tokenizer(name, **options)
                self._model.to(device)
                sample = self._tokenizer(SAMPLE, add_special_tokens=False)["input_ids"][:NARROWEST]
                # Some models shorten the text in their upper layers.
                states = list(takewhile(lambda each: each.shape[1] == len(sample), self._states([sample], len(sample))))
        except Exception as error:  # the hub, the cache and each kind of model have their own
            raise L2SError(
                f"cannot load the encoder {name!r}; name a Hugging Face model of text that needs no remote code, or "
                f"its folder ({(str(error).strip() or repr(error)).splitlines()[0]:.200})"
            ) from error
        self.revision: str | None = None if os.path.isdir(name) else pretrained.commit(name, revision)
        depth = len(states) - 1
        self.layers = list(layers or range(depth // 3 + 1, max(depth // 3 + 1, 5 * depth // 6) + 1))
        if max(self.layers) > depth or not self._tokenizer.is_fast:
            raise L2SError(f"the encoder {name!r} needs a fast tokenizer, and layer {max(self.layers)} of its {depth}")
        self._drop_layers(max(self.layers))
        self._size: int = states[self.layers[0]].shape[2]
        positions = getattr(self._model.config, "max_position_embeddings", -1)  # -1 means any number
        longest = min(positions - 2 if positions > 0 else math.inf, self._tokenizer.model_max_length)
        self._room = int(min(LONGEST_WINDOW, longest - 2))
        self._opening, self._closing = self._frame()
        self._ignores_padding = True
        self._examine(sample, missing)

    def vectors(self, sentences: list[list[str]]) -> list[Any]:
        """For each sentence, an array with a row for each word: the mean over its pieces."""
        with self._lock:
            pieces = self._pieces(sentences)
            found = [np.zeros((len(words), self._size), np.float32) for words in sentences]
            windows = [
                each for i, words in enumerate(pieces) for each in _windows(i, list(map(len, words)), self._room)
            ]
            windows.sort(key=lambda window: window.pieces)
            while windows:
                size = max(1, BATCH // (windows[-1].pieces + 2)) if self._ignores_padding else 1
                windows, batch = windows[:-size], windows[-size:]
                self._run(batch, pieces, found)
        return found

    def _new_tokenizer(self, name: str, **options: Any) -> Any:
        return transformers.AutoTokenizer.from_pretrained(name, **options)

    def _examine(self, sample: list[int], missing: dict[str, Any]) -> None:
        """Refuse a model that is not all there, and find out how it must be fed."""
        if len(self._tokenizer) < 2 * len(self._tokenizer.all_special_ids):
            raise L2SError(f"the encoder {self._name!r} has no vocabulary; save its tokenizer in the same folder")
        for parameter in missing.values():
            parameter.data.fill_(math.nan)  # so that it shows if it is used
        [plain], [padded] = self._mean([sample], len(sample)), self._mean([sample], 2 * len(sample))
        if not np.isfinite(plain).all():
            raise L2SError(
                f"the files of the encoder {self._name!r} lack weights that it needs, such as "
                f"{next(iter(missing), 'finite ones')}; save the transformer itself with its `save_pretrained`"
            )
        self._ignores_padding = _alike(plain, padded[: len(sample)])
        if not self._opening and _alike(plain[0], self._mean([sample[:1] * len(sample)], len(sample))[0, 0]):
            # In a model that reads from left to right, the first place holds much the same whatever is there.
            marks = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id, *self._pieces([["."]])[0][0]
            self._opening = [next(mark for mark in marks if mark is not None)]

    def _pieces(self, sentences: list[list[str]]) -> list[list[list[int]]]:
        """Each word's pieces, as it has them in running text after another word."""

        def split(words: list[str]) -> list[list[int]]:
            lead, *found = self._tokenizer(["a", *(f"a {word}" for word in words)], **BARE)["input_ids"]
            return [each[len(lead) :] for each in found]

        return _spelled(sentences, split, self._tokenizer.unk_token_id or 0, self._room)

    def _states(self, rows: list[list[int]], width: int) -> Any:
        """The embeddings and each layer's output, by row and place."""
        padding = self._tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=self._device)
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=self._device)
        with torch.inference_mode():
            return self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states

    def _mean(self, rows: list[list[int]], width: int) -> Any:
        states = self._states(rows, width)
        return torch.stack([states[layer] for layer in self.layers]).mean(0).cpu().numpy()

    def _width(self, rows: list[list[int]]) -> int:
        return max(NARROWEST * self._ignores_padding, *map(len, rows))

    def _run(self, batch: list[Window], pieces: list[list[list[int]]], found: list[Any]) -> None:
        rows = [[each for word in window.words for each in pieces[window.sentence][word]] for window in batch]
        rows = [[*self._opening, *row, *self._closing] for row in rows]
        mean = self._mean(rows, self._width(rows))
        for vectors, (sentence, words, kept, size) in zip(mean, batch, strict=True):
            counts = np.array([len(pieces[sentence][word]) for word in words])
            sums = np.add.reduceat(vectors[len(self._opening) :][:size], np.cumsum(counts) - counts)
            found[sentence][kept] = (sums / counts[:, None])[kept.start - words.start : kept.stop - words.start]

    def _frame(self) -> tuple[list[int], list[int]]:
        """The special pieces before and after a text."""
        example = self._tokenizer("a")
        inside = [place for place, word in enumerate(example.word_ids()) if word is not None]
        return example["input_ids"][: inside[0]], example["input_ids"][inside[-1] + 1 :]

    def _drop_layers(self, kept: int) -> None:
        """In BERT and its kin, the layers above the last that is read need not run."""
        stack: Any = getattr(self._model, "encoder", None) or getattr(self._model, "transformer", None)
        if isinstance(getattr(stack, "layer", None), torch.nn.ModuleList):
            del stack.layer[kept:]


class IsolatingTransformer(Transformer):
    """As models of version 0.2 were trained: each word is split on its own, and only the tokenizer adds pieces."""

    def _new_tokenizer(self, name: str, **options: Any) -> Any:
        return super()._new_tokenizer(name, add_prefix_space=True, **options)

    def _examine(self, sample: list[int], missing: dict[str, Any]) -> None:
        """The model's own test sentence does that."""

    def _pieces(self, sentences: list[list[str]]) -> list[list[list[int]]]:
        def split(words: list[str]) -> Any:
            return self._tokenizer([[word] for word in words], is_split_into_words=True, **BARE)["input_ids"]

        return _spelled(sentences, split, self._tokenizer.unk_token_id or 0, self._room)

    def _width(self, rows: list[list[int]]) -> int:
        return max(map(len, rows))


def _spelled(
    sentences: list[list[str]], split: Callable[[list[str]], list[list[int]]], unknown: int, room: int
) -> list[list[list[int]]]:
    """Each word's pieces, of which it has at least one. Each distinct word is split once."""
    words = list({word: None for sentence in sentences for word in sentence})
    found = split([unicodedata.normalize("NFC", word[: 20 * LONGEST_WORD]) for word in words]) if words else []
    most = min(LONGEST_WORD, max(1, room // 4))
    known = {word: each[:most] or [unknown] for word, each in zip(words, found, strict=True)}
    return [[known[word] for word in sentence] for sentence in sentences]


def _alike(one: Any, other: Any) -> bool:
    return bool(np.linalg.norm(one - other) <= 1e-4 * np.linalg.norm(one))


def _windows(sentence: int, sizes: list[int], room: int) -> Iterator[Window]:
    """Windows of at most `room` pieces. Where a sentence is cut, a word has about a quarter of that on each side."""
    ends, done = np.cumsum([0, *sizes]), 0
    while done < len(sizes):
        start = int(np.searchsorted(ends, ends[done] - room // 4))
        stop = int(np.searchsorted(ends, ends[start] + room, "right")) - 1
        kept = stop if stop == len(sizes) else max(done + 1, int(np.searchsorted(ends, ends[stop] - room // 4)))
        yield Window(sentence, range(start, stop), range(done, kept), int(ends[stop] - ends[start]))
        done = kept
