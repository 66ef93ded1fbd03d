"""The modules that stored pickles name, and where their contents are now."""

import importlib
import sys

MOVED = {
    "l2s.bandit": "l2s.algorithms.bandit",
    "l2s.bandit.decision": "l2s.algorithms.bandit.decision",
    "l2s.checking": "l2s.debugging.checking",
    "l2s.encoding": "l2s.encoders.encoding",
    "l2s.tasks.entities": "l2s.tasks.ner",
    "l2s.tasks.labelling": "l2s.tasks.sequence",
    "l2s.tasks.parsing": "l2s.tasks.parse.task",
    "l2s.tasks.relation_extraction": "l2s.tasks.relations.task",
    "l2s.tasks.tagging": "l2s.tasks.pos",
    "l2s.tracing": "l2s.debugging",
    "l2s.tracing.step": "l2s.debugging.step",
    "l2s.tracing.trace": "l2s.debugging.trace",
}


def register() -> None:
    sys.modules.update({old: importlib.import_module(new) for old, new in MOVED.items()})
