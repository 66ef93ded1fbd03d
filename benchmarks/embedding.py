"""The scikit-learn estimators, side by side with their peers: python benchmarks/embedding.py"""

import tempfile
from functools import partial

import numpy as np
import sklearn_crfsuite
import vw
from common import describe_machine, entities, race, rate, table, tagged, timed, tokens, window
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import SGDClassifier

from l2s.integrations.sklearn import CostSensitiveClassifier, SequenceTagger


def write_costs(path, X, y, classes):
    """The matrix as cost-sensitive lines, whose features are numbers that need no hashing."""
    costs = {right: " ".join(f"{i}:{int(each != right)}" for i, each in enumerate(classes, 1)) for right in classes}
    with open(path, "w") as file:
        for start, end, label in zip(X.indptr, X.indptr[1:], y, strict=False):
            print(costs[label], "|", *X.indices[start:end], file=file)


def classifier(folder):
    vectorizer, data = DictVectorizer(), []
    for split in ("train", "test"):
        sentences, tags = tagged("ud-ewt", split)
        rows = [row for words in sentences for row in window(words)]
        X = vectorizer.fit_transform(rows) if split == "train" else vectorizer.transform(rows)
        X.indices, X.indptr = X.indices.astype(np.intc), X.indptr.astype(np.intc)
        data.append((X, np.concatenate(tags)))
    (X, y), (X_test, y_test), classes = *data, np.unique(data[0][1])
    order = np.random.default_rng(0).permutation(len(y))
    write_costs(train := f"{folder}/train.vw", X[order], y[order], classes)
    write_costs(test := f"{folder}/test.vw", X_test, y_test, classes)
    learn = f"--csoaa {len(classes)} -b 24 --holdout_off --passes 5 --cache_file {folder}/cache -k -f {folder}/model"
    apply = f"-t -i {folder}/model -p {folder}/out"

    estimators = [SGDClassifier(alpha=1e-6, max_iter=5, tol=None, average=True), CostSensitiveClassifier()]
    times = [
        race(lambda: (vw.seconds(learn, train), None), *(partial(timed, partial(e.fit, X, y)) for e in estimators))
    ]
    for path, rows in ((train, X), (test, X_test)):
        peer = partial(lambda path: (vw.seconds(apply, path), None), path)
        times.append(race(peer, *(partial(timed, partial(each.predict, rows)) for each in estimators), repeats=5))
    scores = [np.mean(classes[np.loadtxt(f"{folder}/out", int) - 1] == y_test)]
    scores += [each.score(X_test, y_test) for each in estimators]
    names = ["Vowpal Wabbit `--csoaa`", "`SGDClassifier`", "`CostSensitiveClassifier`"]
    rows = [
        [name, f"{100 * scores[i]:.2f}", *(f"{each[i][0]:.3f} s" for each in times)] for i, name in enumerate(names)
    ]
    rows.append(["Against the faster peer", "", *(f"{min(a[0], b[0]) / ours[0]:.1f}x" for a, b, ours in times)])
    table("Classifier", ["Classifier", "Accuracy", "Training", f"{len(y):,} rows", f"{len(y_test):,} rows"], rows)
    sure = estimators[1].predict_proba(X_test).max(axis=1).mean()
    print(f"\nThe mean probability of the predicted class is {100 * sure:.1f}%.")


def tagger(name, load):
    (X, y), (X_test, y_test) = load(name, "train"), load(name, "test")
    X, X_test, rows = list(map(window, X)), list(map(window, X_test)), []
    taggers = {
        "`CRF`, L-BFGS": sklearn_crfsuite.CRF(c1=0.05, c2=0.05, max_iterations=100, all_possible_transitions=True),
        "`CRF`, 5 perceptron passes": sklearn_crfsuite.CRF("ap", max_iterations=5),
        "`SequenceTagger`": SequenceTagger(),
    }
    fits = race(*(partial(timed, partial(each.fit, X, y)) for each in taggers.values()), repeats=1)
    speeds = [
        race(*(partial(timed, partial(getattr(each, method), X_test)) for each in taggers.values()))
        for method in ("predict", "predict_marginals")
    ]
    for i, title in enumerate(taggers):
        right = np.mean(np.concatenate(list(speeds[0][i][1])) == np.concatenate(y_test))
        cells = [f"{rate(tokens(X_test), each[i][0])}, {each[0][0] / each[i][0]:.1f}x" for each in speeds]
        rows.append([title, f"{100 * right:.2f}", f"{fits[i][0]:.1f} s, {fits[0][0] / fits[i][0]:.1f}x", *cells])
    table(name, [name, "Accuracy", "`fit`", "`predict`", "`predict_marginals`"], rows)
    sure = np.mean([max(each.values()) for sentence in speeds[1][-1][1] for each in sentence])
    print(f"\nThe mean of each token's largest marginal is {100 * sure:.1f}%.")


if __name__ == "__main__":
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        classifier(folder)
    tagger("ud-ewt", tagged)
    tagger("conll2002-es", entities)
