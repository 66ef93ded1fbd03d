"""Generated documents with coreference, in an invented language whose pronouns have two genders."""

import random

from l2s.structures.chains import Discourse, Mention

KINDS = {"person": ("vo", "ak", "sings"), "place": ("zu", "ia", "floods")}  # the pronoun, a name's ending, a verb
SYLLABLES = ["Bar", "Dol", "Fen", "Gim", "Kor", "Lut", "Mer", "Nop", "Pel", "Ras", "Sul", "Tam"]


def story(rng, length=12):
    """A pronoun means the last entity of its kind, and a name that comes again the same one as before."""
    sentences, mentions, names, last = [], [], {}, {}
    for _ in range(length):
        pronoun, ending, verb = KINDS[kind := rng.choice(list(KINDS))]
        old = [name for name in names if name.endswith(ending)]
        if kind in last and rng.random() < 0.4:
            words, name = [pronoun], last[kind]
        else:
            name = rng.choice(old) if old and rng.random() < 0.4 else "".join(rng.sample(SYLLABLES, 2)).title() + ending
            words = ["ta", name] if kind == "place" else [name]
        last[kind], start = name, sum(map(len, sentences))
        mentions.append(Mention(start, start + len(words), names.setdefault(name, len(names)), kind))
        noun, head = (words[-1], "PRON" if words == [pronoun] else "PROPN", "_"), len(words) + 1
        tokens = [("ta", "DET", "_", 2, "det")] * (len(words) - 1) + [(*noun, head, "nsubj")]
        sentences.append([*tokens, (verb, "VERB", "_", 0, "root"), (".", "PUNCT", "_", head, "punct")])
    return Discourse.of(sentences, [each[:2] for each in mentions]), mentions


def stories(count, seed=0, length=12):
    rng = random.Random(seed)
    return tuple(map(list, zip(*[story(rng, length) for _ in range(count)], strict=True)))


def as_conllu(X, y):
    lines = []
    for number, (discourse, mentions) in enumerate(zip(X, y, strict=True)):
        lines += [f"# newdoc id = {number}", "# global.Entity = eid-etype-head-other"]
        cells = {}
        for start, end, entity, kind, _ in mentions:
            name = f"d{number}e{entity}"
            cells[start] = f"({name}-{kind}-{end - start}"
            cells[end - 1] = cells.get(end - 1, name) + ")"
        for place, (word, tag, _, head, relation) in enumerate(discourse.tokens):
            own = place - max(start for start in discourse.starts if start <= place) + 1
            misc = f"Entity={cells[place]}" if place in cells else "_"
            lines += [f"{own}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{misc}"] + [""] * (word == ".")
    return "\n".join(lines) + "\n"
