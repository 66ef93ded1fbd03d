"""A frozen Hugging Face model, as one vector for each word."""

import os
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from l2s.errors import L2SError
from l2s.extras import needing

with needing("encoders"):
    import torch
    import transformers

BATCH = 1024  # pieces, padding included
LONGEST_WINDOW = 256  # pieces; attention is quadratic, and more context adds little
LONGEST_WORD = 32  # pieces that are kept of one word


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
        try:
            with _quiet():
                self._model = transformers.AutoModel.from_pretrained(name, **options).float().eval()
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True, **options)
        except Exception as error:  # the hub, the cache and each kind of model have their own
            raise L2SError(
                f"cannot load the encoder {name!r}; name a Hugging Face model that needs no remote code, or its "
                f"folder ({str(error).strip().splitlines()[0]:.200})"
            ) from error
        self.revision: str | None = None if os.path.isdir(name) else _commit(name, revision)
        if self._model.config.is_encoder_decoder:
            self._model = self._model.get_encoder()
        depth = self._model.config.num_hidden_layers
        self.layers = list(layers or range(depth // 3 + 1, max(depth // 3 + 1, 5 * depth // 6) + 1))
        if max(self.layers) > depth or not self._tokenizer.is_fast:
            raise L2SError(f"the encoder {name!r} needs a fast tokenizer, and layer {max(self.layers)} of its {depth}")
        self._drop_layers(max(self.layers))
        self._model.to(device)
        self._device, self._lock = device, threading.Lock()
        positions = getattr(self._model.config, "max_position_embeddings", LONGEST_WINDOW + 4) - 2
        self._room = min(LONGEST_WINDOW, min(positions, self._tokenizer.model_max_length) - 2)
        self._opening, self._closing = self._frame()

    def vectors(self, sentences: list[list[str]]) -> list[Any]:
        """For each sentence, an array with a row for each word: the mean over its pieces."""
        with self._lock, torch.inference_mode():
            pieces = self._pieces(sentences)
            found = [np.zeros((len(words), self._model.config.hidden_size), np.float32) for words in sentences]
            windows = [
                each for i, words in enumerate(pieces) for each in _windows(i, list(map(len, words)), self._room)
            ]
            windows.sort(key=lambda window: window.pieces)
            while windows:
                size = max(1, BATCH // (windows[-1].pieces + 2))
                windows, batch = windows[:-size], windows[-size:]
                self._run(batch, pieces, found)
        return found

    def _pieces(self, sentences: list[list[str]]) -> list[list[list[int]]]:
        """Each word's pieces, of which it has at least one."""
        words = list({word: None for sentence in sentences for word in sentence})
        texts = [[unicodedata.normalize("NFC", word[: 20 * LONGEST_WORD])] for word in words]
        options = {"is_split_into_words": True, "add_special_tokens": False, "split_special_tokens": True}
        found = self._tokenizer(texts, verbose=False, **options)["input_ids"] if words else []
        unknown, most = [self._tokenizer.unk_token_id or 0], min(LONGEST_WORD, max(1, self._room // 4))
        known = {word: each[:most] or unknown for word, each in zip(words, found, strict=True)}
        return [[known[word] for word in sentence] for sentence in sentences]

    def _run(self, batch: list[Window], pieces: list[list[list[int]]], found: list[Any]) -> None:
        rows = [[each for word in window.words for each in pieces[window.sentence][word]] for window in batch]
        rows = [[*self._opening, *row, *self._closing] for row in rows]
        width, padding = max(map(len, rows)), self._tokenizer.pad_token_id or 0
        ids = torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=self._device)
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=self._device)
        states = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        mean = torch.stack([states[layer] for layer in self.layers]).mean(0).cpu().numpy()
        for vectors, (sentence, words, kept, size) in zip(mean, batch, strict=True):
            counts = np.array([len(pieces[sentence][word]) for word in words])
            sums = np.add.reduceat(vectors[len(self._opening) :][:size], np.cumsum(counts) - counts)
            found[sentence][kept] = (sums / counts[:, None])[kept.start - words.start : kept.stop - words.start]

    def _frame(self) -> tuple[list[int], list[int]]:
        """The special pieces before and after a text."""
        example = self._tokenizer(["a"], is_split_into_words=True)
        inside = [place for place, word in enumerate(example.word_ids()) if word is not None]
        return example["input_ids"][: inside[0]], example["input_ids"][inside[-1] + 1 :]

    def _drop_layers(self, kept: int) -> None:
        """In BERT and its kin, the layers above the last that is read need not run."""
        stack: Any = getattr(self._model, "encoder", None) or getattr(self._model, "transformer", None)
        if isinstance(getattr(stack, "layer", None), torch.nn.ModuleList):
            del stack.layer[kept:]


def _windows(sentence: int, sizes: list[int], room: int) -> Iterator[Window]:
    """Windows of at most `room` pieces. Where a sentence is cut, a word has about a quarter of that on each side."""
    ends, done = np.cumsum([0, *sizes]), 0
    while done < len(sizes):
        start = int(np.searchsorted(ends, ends[done] - room // 4))
        stop = int(np.searchsorted(ends, ends[start] + room, "right")) - 1
        kept = stop if stop == len(sizes) else max(done + 1, int(np.searchsorted(ends, ends[stop] - room // 4)))
        yield Window(sentence, range(start, stop), range(done, kept), int(ends[stop] - ends[start]))
        done = kept


def _commit(name: str, revision: str | None) -> str:
    """The hub's cache keeps each file in a folder that is named after its commit."""
    path = transformers.utils.hub.cached_file(name, "config.json", revision=revision, local_files_only=True)
    return os.path.basename(os.path.dirname(str(path)))


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep back the progress bar, and the report that the model's head is unused."""
    logging: Any = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
