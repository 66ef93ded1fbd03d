"""Coreference on gold mentions: each opens an entity or joins a recent one. The loss is over the whole document."""

import re
from collections import Counter, defaultdict, namedtuple
from functools import partial

import l2s
from tasks import Problem, gum, mean_of

RECENT = 30
BRACKET = re.compile(r"\((?P<opened>\d+)-(?P<type>[^-()]+)[^()]*(?P<alone>\))?|(?P<closed>\d+)\)")
Mention = namedtuple("Mention", "index sentence end text head tag type plural relation determiner nouns")


def b_cubed(gold, found):
    overlaps = Counter(zip(gold, found, strict=True))
    recall, precision = (
        sum(count**2 / sizes[pair[side]] for pair, count in overlaps.items()) / len(gold)
        for side, sizes in enumerate([Counter(gold), Counter(found)])
    )
    return 2 * precision * recall / (precision + recall)


def opening(mention):
    return ["open", *(f"open {name}={getattr(mention, name)}" for name in ("tag", "determiner", "head", "relation"))]


def joining(mention, entity):
    latest = entity[-1]
    same_head, same_type = any(each.head == mention.head for each in entity), entity[0].type == mention.type
    plain = [
        f"same text={any(each.text == mention.text for each in entity)}",
        f"same head={same_head}",
        f"same type={same_type}",
        f"same noun={any(each.nouns & mention.nouns for each in entity)}",
        f"plural={latest.plural}|{mention.plural}",
        f"relations={latest.relation}|{mention.relation}",
        f"sentences apart={min(mention.sentence - latest.sentence, 5)}",
        f"mentions apart={(mention.index - latest.index).bit_length()}",
        f"nested={latest.sentence == mention.sentence and mention.end <= latest.end}",
        f"size={len(entity).bit_length()}",
        f"latest={latest.tag}",
        f"determiner={mention.determiner}",
    ]
    tagged = [f"{mention.tag}|{each}" for each in [*plain, f"{same_head}|{same_type}|{mention.determiner}"]]
    if mention.tag == "PRON":
        tagged.append(f"pronoun={mention.head}|{latest.head if latest.tag == 'PRON' else latest.type}")
    return plain + tagged


def candidates(mention, entities):
    return [opening(mention), *(joining(mention, entity) for entity in entities)]


def reference(mention, entities, gold):
    """The entity with the most true antecedents, or else a new one."""
    counts = [0, *(sum(gold[each.index] == gold[mention.index] for each in entity) for entity in entities)]
    return counts.index(max(counts))


@l2s.task(prepare=lambda mentions, gold: (mentions, gold), history=0)
def resolve(search, item):
    """Each mention's entity, named by the index of its first mention."""
    mentions, gold = item
    recent, found = [], []
    for mention in mentions:
        choice = search.choose(partial(candidates, mention, recent), gold and partial(reference, mention, recent, gold))
        entity = [*recent.pop(choice - 1), mention] if choice else [mention]
        recent = [entity, *recent[: RECENT - 1]]
        found.append(entity[0].index)
    search.loss(lambda: 1 - b_cubed(gold, found))
    return found


def spans(sentence):
    """(start, end, entity, type) from left to right, outer mentions first."""
    found, unclosed = [], defaultdict(list)
    for i, misc in enumerate(sentence.column("misc")):
        for bracket in BRACKET.finditer(misc.partition("Entity=")[2].partition("|")[0]):
            entity = bracket["opened"] or bracket["closed"]
            if bracket["opened"]:
                unclosed[entity].append((i, bracket["type"]))
            if (bracket["alone"] or bracket["closed"]) and unclosed[entity]:
                start, kind = unclosed[entity].pop()
                found.append((start, i + 1, entity, kind))
    return sorted(found, key=lambda span: (span[0], -span[1]))


def annotate(document):
    mentions, gold = [], []
    for number, sentence in enumerate(document):
        words = [word.lower() for word in sentence.words]
        tags, parents, morphology, relations = map(sentence.column, ("upos", "head", "feats", "deprel"))
        for start, end, entity, kind in spans(sentence):
            inside = range(start, end)
            head = next(i for i in inside if int(parents[i]) - 1 not in inside)
            mention = Mention(
                index=len(mentions),
                sentence=number,
                end=end,
                text=" ".join(words[start:end]),
                head=words[head],
                tag=tags[head],
                type=kind,
                plural="Plur" in morphology[head],
                relation=relations[head],
                determiner=words[start] if tags[start] in ("DET", "PRON") else None,
                nouns={words[i] for i in inside if tags[i] in ("NOUN", "PROPN")},
            )
            mentions.append(mention)
            gold.append(entity)
    return mentions, gold


def problem():
    train, test = (tuple(zip(*map(annotate, gum.documents(split)), strict=True)) for split in ("train", "test"))
    return Problem("Coreference: B³ F1", resolve, train, mean_of(b_cubed, *test), skip="lols")
