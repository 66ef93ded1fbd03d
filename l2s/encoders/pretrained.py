"""Loading the part of a Hugging Face model that reads text, with no weight left to chance."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from l2s._util.extras import needing
from l2s.errors import L2SError

with needing("encoders"):
    import torch
    import transformers


def text_model(name: str, **options: Any) -> tuple[Any, dict[str, torch.Tensor]]:
    """The model, and by name those of its parameters that its files lack."""
    model, missing, unused = _loaded(name, **options)
    if len(missing) == len(list(model.parameters())) and (renaming := _renaming(next(iter(missing)), unused)):
        model, missing, _ = _loaded(name, key_mapping=renaming, **options)
    # The config of an encoder that was saved without its decoder says that there is none.
    if "decoder_input_ids" in inspect.signature(model.forward).parameters:
        model = model.get_encoder()
    return getattr(model, "text_model", model).float().eval(), missing


def input_embeddings(name: str) -> Iterator[tuple[str, Any]]:
    """Each piece as it reads after a letter, so with a space if it begins a word, and its vector. Nothing is run."""
    try:
        with quiet():
            model, missing = text_model(name, trust_remote_code=False)
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        weight, [anchor, *_] = model.get_input_embeddings().weight, tokenizer.tokenize("a")[::-1]
    except Exception as error:  # the hub, the cache and each kind of model have their own
        raise L2SError(
            f"cannot load vectors from {name!r}; name a text file of vectors, a Hugging Face model of text or its "
            f"folder ({(str(error).strip() or repr(error)).splitlines()[0]:.200})"
        ) from error
    if any(each is weight for each in missing.values()) or len(tokenizer) < 2 * len(tokenizer.all_special_ids):
        raise L2SError(f"the files of {name!r} lack its input embeddings or its vocabulary")
    vectors, special = weight.detach().numpy(), set(tokenizer.all_special_ids)
    start = len(tokenizer.convert_tokens_to_string([anchor]))
    for number, piece in sorted((number, piece) for piece, number in tokenizer.get_vocab().items()):
        text = tokenizer.convert_tokens_to_string([anchor, piece])[start:]
        if text.strip() and "\ufffd" not in text and number not in special and number < len(vectors):
            yield text, vectors[number]


def commit(name: str, revision: str | None) -> str:
    """The hub's cache keeps each file in a folder that is named after its commit."""
    path = transformers.utils.hub.cached_file(name, "config.json", revision=revision, local_files_only=True)
    return os.path.basename(os.path.dirname(str(path)))


@contextmanager
def quiet() -> Iterator[None]:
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


def _loaded(name: str, **options: Any) -> tuple[Any, dict[str, torch.Tensor], list[str]]:
    model, report = transformers.AutoModel.from_pretrained(name, output_loading_info=True, **options)
    # The report may leave out the base model's prefix. A tied parameter has many keys, of which one is enough.
    lacking = {prefix + key for key in report["missing_keys"] for prefix in ("", f"{model.base_model_prefix}.")}
    found = {id(each) for key, each in model.named_parameters(remove_duplicate=False) if key not in lacking}
    missing = {key: parameter for key, parameter in model.named_parameters() if id(parameter) not in found}
    return model, missing, list(report["unexpected_keys"])


def _renaming(wanted: str, unused: list[str]) -> dict[str, str]:
    """For weights that were saved from inside another module: their prefix, and the one that the model expects."""
    parts = wanted.split(".")
    for start in range(len(parts) - 1):
        ending = ".".join(parts[start:])
        if len(keys := [key for key in unused if f".{key}".endswith(f".{ending}")]) == 1:
            return {"^" + re.escape(keys[0].removesuffix(ending)): wanted.removesuffix(ending)}
    return {}
