"""The names under which `nlp.add_pipe` and `spacy.load` find the component."""

from typing import Any

from l2s import tasks
from l2s._util.extras import needing
from l2s.integrations.spacy.component import Component
from l2s.task import Task

with needing("spacy"):
    from spacy.language import Language

ASSIGNS = {
    "ents": ["doc.ents", "token.ent_iob", "token.ent_type"],
    "tag": ["token.tag"],
    "pos": ["token.pos"],
    "tree": ["token.head", "token.dep"],
}


@Language.factory(
    "l2s",
    default_config={"model": None, "task": None, "sets": None, "reads": None, "beam": None},
    assigns=[name for names in ASSIGNS.values() for name in names],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    task: Any,
    sets: str | list[str | None] | None,
    reads: str | list[str] | None,
    beam: int | str | None,
) -> Component:
    """For any model."""
    return Component(name, model, task=task, sets=sets, reads=reads, beam=beam)


def _register(factory: str, task: Task, field: str, weights: dict[str, float | None]) -> None:
    """A factory for one bundled task, which spaCy can therefore train and analyse."""

    @Language.factory(factory, default_config={"model": None}, assigns=ASSIGNS[field], default_score_weights=weights)
    def make(nlp: Language, name: str, model: str | None) -> Component:
        return Component(name, model, sets=field, learns=task)


_register("l2s_ner", tasks.ner, "ents", {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None})
_register("l2s_tagger", tasks.pos, "tag", {"tag_acc": 1.0})
_register("l2s_parser", tasks.parse, "tree", {"dep_uas": 0.5, "dep_las": 0.5, "dep_las_per_type": None})
