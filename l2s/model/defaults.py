"""The training settings that apply where the user and the task name none."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from l2s.algorithms import CRF, DEFAULTS, BeamSoftmax, as_algorithm
from l2s.algorithms.base import Algorithm
from l2s.algorithms.families.beams import BeamTraining
from l2s.decoding.decoder import Width, require_width
from l2s.errors import ModelFileError
from l2s.learners import Linear
from l2s.learners.backbone import Settings


def defaults_for(algorithm: Algorithm, of_task: Mapping[str, Any]) -> dict[str, Any]:
    """The default `epochs` and `learner`. What a task sets for greedy training does not hold for a global algorithm."""
    defaults = {**DEFAULTS, **algorithm.defaults, **(of_task.get("beam", {}) if algorithm.is_global else of_task)}
    # A task that is written for another kind of learner needs it under every algorithm.
    return (
        defaults
        if isinstance(of_task.get("learner", Linear()), Linear)
        else {**defaults, "learner": of_task["learner"]}
    )


def algorithm_for(algorithm: Algorithm | str | None, beam: Width | None, of_task: Mapping[str, Any]) -> Algorithm:
    """The algorithm to train with. A `beam` alone picks the task's best trainer for it."""
    if beam is not None:
        require_width(beam)
    if isinstance(algorithm, Algorithm):
        return algorithm
    narrowest = of_task.get("beam", {}).get("narrowest", 2)
    if algorithm is None and beam != "exact" and (beam is None or beam < narrowest):
        algorithm = of_task.get("algorithm", DEFAULTS["algorithm"])
    elif algorithm is None:
        key, fallback = ("exact", CRF()) if beam == "exact" else ("algorithm", BeamSoftmax())
        algorithm = of_task.get("beam", {}).get(key, fallback)
    chosen = as_algorithm(algorithm)
    return replace(chosen, beam=beam) if isinstance(chosen, BeamTraining) and isinstance(beam, int) else chosen


def learner_for(saved: dict[str, Any] | None, given: Settings | None, of_task: Mapping[str, Any]) -> Settings:
    """The learner of a stored model. A file holds only a linear one's settings."""
    if saved is not None:
        return Linear(**saved)
    if (learner := given or of_task.get("learner")) is None or learner.plain() is not None:
        raise ModelFileError(
            "is a neural model, and holds no code; give its `learner=`, or put that in the task's `defaults`"
        )
    return learner
