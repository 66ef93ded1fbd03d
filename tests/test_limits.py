"""Each limit in docs/model-file.md is refused, in a message that names it."""

import numpy as np
import pytest
from toys import classify, sentences, tag

import l2s
from l2s.features import Templates

X, Y = sentences(3)


@l2s.task(history=0)
def spread(search, width):
    """Each step multiplies the states by `width`."""
    taken = ()
    for _ in range(3):
        taken += (search.predict(["a"], oracle=0, allowed=range(width), state=taken),)
    search.loss(any(taken))


@pytest.mark.parametrize(
    "limit, call",
    [
        ("16,384", lambda: l2s.Model(classify).fit([(["a"], label) for label in range(16_385)])),
        ("10,000,000", lambda: l2s.Example(np.ones(10_000_001, np.int8))),
        ("10,000,000", lambda: l2s.Example(["a"] * 10_000_001)),
        ("64", lambda: l2s.task(history=65)(tag.function)),
        ("100,000", lambda: l2s.Model(tag, beam=100_001)),
        ("100,000", lambda: l2s.Model(tag).fit(X, Y).nbest(X[0], 100_001)),
        ("10,000", lambda: l2s.Model(spread, "dagger").fit([101]).predict([101], beam="exact")),
        (r"1e\+30", lambda: l2s.Example({"a": 2e30})),
        ("8 each", lambda: Templates("+".join(f"word[{i}]" for i in range(9)))),
        ("512", lambda: Templates(*[f"word[{i}]" for i in range(513)])),
    ],
)
def test_it_is_refused(limit, call):
    with pytest.raises(l2s.L2SError, match=limit):
        call()
