"""Tagging the easiest word first, with `search.choose`: python examples/easy_first.py [TRAIN.conllu TEST.conllu]"""

import sys

import l2s
from l2s.formats import conllu


@l2s.task(prepare=l2s.features.words, history=0, metrics=l2s.metrics.tag_scores)
def easy_first(search, examples):
    """Every untagged word proposes a tag, and the best proposal is kept. Its neighbours then think again."""
    tags, proposals, candidates = {}, {}, {}

    def propose(i):
        left, right = tags.get(i - 1), tags.get(i + 1)
        context = [f"left={left}", f"right={right}", f"both={left} {right}"]
        proposals[i] = search.predict([examples[i], *context], oracle=examples[i].label, learner="tag")
        proposal = [f"{proposals[i]} {each}" for each in ["proposed", *context]]
        candidates[i] = l2s.Example([examples[i], *proposal])  # hashed once, however many rounds it waits

    for i in range(len(examples)):
        propose(i)
    while waiting := list(proposals):
        right = [place for place, i in enumerate(waiting) if proposals[i] == examples[i].label]
        i = waiting[search.choose([candidates[i] for i in waiting], oracle=right or None, learner="order")]
        tags[i] = proposals.pop(i)
        search.loss(tags[i] != examples[i].label)
        for neighbour in (i - 1, i + 1):
            if neighbour in proposals:
                propose(neighbour)
    return [tags[i] for i in range(len(examples))]


def read(path):
    sentences = list(conllu.read(path))
    return [each.words for each in sentences], [each.labels("upos") for each in sentences]


if __name__ == "__main__":
    train, test = sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"])
    model = l2s.Model(easy_first, algorithm="dagger").fit(*read(train))
    print(f"accuracy {model.evaluate(*read(test))['accuracy']:.4f}")
