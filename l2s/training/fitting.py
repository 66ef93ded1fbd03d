"""One `fit`: its epochs, the choice among them, and its checkpoint."""

import math
import os
import time
from collections.abc import Container
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from l2s.algorithms.base import Algorithm
from l2s.errors import ModelFileError, NothingToLearn, TaskError
from l2s.files import require_writable
from l2s.formats import model_file as modelfile
from l2s.training.evaluation import Evaluation
from l2s.training.feeds import Feed
from l2s.training.fingerprint import fingerprint
from l2s.training.trainer import Report, Trainer

Record = dict[str, Any]


@dataclass
class Fitting:
    trainer: Trainer
    feed: Feed
    dev: Evaluation | None
    checkpoint: str | os.PathLike[str] | None
    defaulted: Container[str] = ()  # of "algorithm" and "learner", those that the user did not name
    history: list[Record] = field(default_factory=list)
    best: Trainer | None = None  # of the best epoch on dev, unless that is the latest
    least: float = math.inf

    def run(self, epochs: int, start: float) -> Trainer:
        """The trainer of the best epoch. `start` is when the work began, by `time.perf_counter`."""
        if self.checkpoint is not None:
            require_writable(self.checkpoint)
        surveyed = self.feed.survey(self.trainer)
        identity = {} if self.checkpoint is None else self._identity(surveyed)
        if self.checkpoint is not None and os.path.exists(self.checkpoint):
            modelfile.read(self.checkpoint, lambda saved: self._resume(saved, identity, epochs), dict)
            start -= self.history[-1]["seconds"]
            self.feed.progress.announce(f"resuming from {self.checkpoint}, after epoch {len(self.history)}/{epochs}")
        findings = None
        while (number := len(self.history) + 1) <= epochs:
            title = f"epoch {number}/{epochs}"
            if self.dev is not None and self.best is None and self.history:
                self.best = self.trainer.copy()
            report = self.feed.epoch(self.trainer, title, number == epochs)
            if number == 1 and report.has_choice and not self.trainer.program.usual_weight.state():
                raise TaskError("there is nothing to learn from: every `weight` is 0")
            if not report.decisions or (report.has_choice and not self.trainer.has_learned()):
                raise nothing_learned(self.feed.algorithm, report)
            record: Record = {"epoch": number, "loss": report.loss / report.items, "rollouts": report.rollouts}
            record |= {"seconds": time.perf_counter() - start, **({"bytes": report.traffic} if report.traffic else {})}
            if self.dev is not None:
                record["dev"] = self.dev.scores(program := self.trainer.averaged())
                if not (shortfall := self.dev.shortfall(program, record["dev"])) > self.least:
                    self.best, self.least = None, shortfall
            self.history.append(record)
            if self.checkpoint is not None:
                modelfile.write(self.checkpoint, self._state(identity), lambda value: None)
            self.feed.progress.summarise(title, record)
            if (found := self.feed.algorithm.findings(self.trainer.algorithm_state)) != findings:
                self.feed.progress.announce(f"l2s: {(findings := found)}")
            start = time.perf_counter() - record["seconds"]  # scoring and saving are not training
        return self.best or self.trainer

    def _identity(self, surveyed: int) -> dict[str, Any]:
        """All that must be the same for a run to go on from another's checkpoint."""
        task, program, feed, dev = self.trainer.task, self.trainer.averaged(), self.feed, self.dev
        return {
            "task": repr(self.trainer.task.signature()),
            "algorithm": repr(self.feed.algorithm),
            "learner": repr(self.trainer.learner),
            "seed": self.feed.seed,
            "n_jobs": getattr(self.feed, "n_jobs", 1),
            "data or features": (type(feed.data.X).__name__, surveyed % 2**64),
            "dev data": dev and len(dev.data.X),
            "data, labels or costs": fingerprint(task, program, feed.data, feed.algorithm.obeys_loss),
            "dev data or labels": dev and fingerprint(task, program, dev.data, False),
        }

    def _state(self, identity: dict[str, Any]) -> dict[str, Any]:
        # The task's `setup` runs again on resuming, since it may also say which items to train on.
        trainers = [each.state(resumable=True) | {"setup": None} for each in (self.trainer, self.best) if each]
        work = [{name: each[name] for name in ("seconds", "rollouts") if name in each} for each in self.history]
        history = [plain_record(record) | done for record, done in zip(self.history, work, strict=True)]
        return {"checkpoint": identity, "trainers": trainers, "least": self.least, "history": history}

    def _resume(self, saved: dict[str, Any], identity: dict[str, Any], epochs: int) -> None:
        if "checkpoint" not in saved:
            raise ModelFileError("is a model, and not a checkpoint; give the checkpoint a name of its own")
        if "data, labels or costs" not in saved["checkpoint"]:  # format 2, whose algorithms had other settings
            identity = {name: value for name, value in identity.items() if name not in self.defaulted}
            if saved["checkpoint"]["algorithm"].startswith(f"{type(self.feed.algorithm).__name__}("):
                identity.pop("algorithm", None)
        different = [name for name in identity if saved["checkpoint"].get(name, identity[name]) != identity[name]]
        if different := different + ["epochs"] * (len(saved["history"]) > epochs):
            raise ModelFileError(
                f"is the checkpoint of a run that differs in its {different[0]}; delete it to start anew"
            )
        task, learner, setup = self.trainer.task, self.trainer.learner, self.trainer.setup
        self.trainer, *best = [Trainer.restore(task, learner, each | {"setup": setup}) for each in saved["trainers"]]
        self.best, self.least, self.history = best[0] if best else None, saved["least"], saved["history"]


def plain_record(record: Record) -> Record:
    """An epoch's record without its time and work, which vary, and with only those scores that are numbers."""
    saved = {"epoch": record["epoch"], "loss": record["loss"]}
    if "dev" in record:
        saved["dev"] = {name: float(score) for name, score in record["dev"].items() if isinstance(score, Real)}
    return saved


def nothing_learned(algorithm: Algorithm, report: Report) -> TaskError:
    name = type(algorithm).__name__
    if not report.decisions:
        cause = "no item led to a decision with a known action. Are the data empty, or the labels left out?"
    elif algorithm.needs_loss and not report.declared_loss:
        cause = f"the function never calls `search.loss`, which {name} needs. Declare a loss, or use DAgger"
    elif algorithm.needs_loss or (algorithm.obeys_loss and report.declared_loss and not algorithm.is_global):
        cause = "the loss was the same whichever action was taken. Were the labels left out?"
    else:
        cause = f"no oracle preferred one action to another, which {name} needs. Were the labels left out?"
    return NothingToLearn(f"there is nothing to learn from: {cause}")
