"""A simulated deployment, which learns from one number per sentence: python examples/bandit.py [TRAIN TEST]

The tagger now in use was trained on a few sentences. Users report only how many tags were wrong, and they report late.
"""

import random
import sys

from tagger import read, tag

import l2s


def deploy(X, y, passes=20, known=100, **settings):
    """Yield the tagger now in use, and then the bandit after each pass over the sentences."""
    chosen = random.Random(0).sample(range(len(X)), known)
    yield (status_quo := l2s.Model(tag, "dagger", progress=False).fit([X[i] for i in chosen], [y[i] for i in chosen]))

    # The task has no labels and no loss. Its oracle is the tagger now in use.
    @l2s.task(prepare=lambda words, _: l2s.features.words(words, status_quo.predict([words])[0]), history=2)
    def retag(search, examples):
        return [search.predict(ex, oracle=ex.label) for ex in examples]

    model, rng, waiting = l2s.Model(retag, l2s.BanditLOLS(**settings)), random.Random(0), []
    for _ in range(passes):
        for i in rng.sample(range(len(X)), len(X)):
            decision = model.act(X[i])
            waiting.append((decision, sum(a != b for a, b in zip(decision.output, y[i], strict=True))))
            if len(waiting) > 20:  # to wait in a database, a decision would go through `to_json()`
                model.feedback(*waiting.pop(rng.randrange(len(waiting))))
        yield model


def accuracy(model, X, y):
    return l2s.metrics.tag_scores(y, model.predict(X))["accuracy"]


if __name__ == "__main__":
    train, test = map(read, sys.argv[1:] or map(l2s.datasets.sample, ["train", "test"]))
    known = min(100, len(train[0]) // 20)
    for passes, model in enumerate(deploy(*train, known=known, epsilon=0.5, warmup=known)):
        print(f"pass {passes}:" if passes else "status quo:", f"accuracy {accuracy(model, *test):.4f}", flush=True)
