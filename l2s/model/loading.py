"""`l2s.load`: finding the task that a model file belongs to."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from l2s.encoders.encoding import Encoder, as_encoder
from l2s.errors import ModelFileError
from l2s.formats import model_file as modelfile
from l2s.learners.backbone import Settings
from l2s.model import Model
from l2s.model.referents import referents
from l2s.task import Task, require_task
from l2s.tasks import stock


def load(
    path: str | os.PathLike[str],
    task: Task | None = None,
    *,
    learner: Settings | None = None,
    encoder: Encoder | str | os.PathLike[str] | None = None,
) -> Model:
    """Open a saved model. The file holds no code, so a model of your own needs its `task`, and any neural `learner`.

    `encoder` says where the model's encoder is now, if it has moved, or on which device to run it.
    """
    if task is not None:
        require_task(task)
    restore = partial(_restore, task, learner=learner, encoder=as_encoder(encoder))
    model: Model = modelfile.read(path, restore, partial(_restore_inner, task))
    return model


def _restore(task: Task | None, state: dict[str, Any], **given: Any) -> Model:
    if "checkpoint" in state:
        raise ModelFileError("is a checkpoint, and not a model; run the same training again to finish it")
    saved = state["task"]
    if task is None and (task := stock(state["origin"], saved)):
        if state["origin"] != task.name:  # the task has been renamed
            saved["name"] = state["origin"] = task.name
        if task.history != saved["history"]:
            task = replace(task, history=saved["history"])
    if task is None:
        raise ModelFileError(
            f"is a model of the task {saved['name']!r}, which does not come with l2s, or not in that form; "
            "name that task with `task=` (on the command line, --task FILE.py:FUNCTION)"
        )
    for key, value in task.signature().items():
        if repr(value) != repr(saved[key]):
            raise ModelFileError(f"is a model of another task: its {key} is {saved[key]!r:.80}, and not {value!r:.80}")
    model = Model.restore(task, state, **given)
    is_sound = task.description.is_sound
    if task.bundled and is_sound and state["trainer"] is not None and not is_sound(model.setup):
        raise ModelFileError(f"was not written by l2s: its setup does not suit the task {task.name!r}")
    return model


def _restore_inner(outer: Task | None, state: dict[str, Any]) -> Model:
    """A model that `setup` made. Its task comes with l2s, or is one that the outer task refers to."""
    if outer is None or stock(state["origin"], state["task"]):
        return _restore(None, state)
    name = state["task"]["name"]
    refusal = ModelFileError(
        f"holds a model of the task {name!r}, to which {outer.name!r} does not refer; "
        "define that task outside of `setup`, so that it exists without training"
    )
    for task in referents(outer):
        if isinstance(task, Task) and task.name == name:
            try:
                return _restore(task, state)
            except ModelFileError as error:  # another task may have the same name
                refusal = error
    raise refusal
