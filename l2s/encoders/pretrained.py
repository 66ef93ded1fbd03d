"""Loading the part of a Hugging Face model that reads text, with no weight left to chance."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from l2s._util.extras import needing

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
