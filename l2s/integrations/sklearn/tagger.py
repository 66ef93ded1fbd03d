"""`SequenceTagger`: a tagger with the interface of sklearn-crfsuite's `CRF`."""

import warnings
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from l2s.integrations.sklearn.conventions import jobs_of, seed_of
from l2s.learners import Linear
from l2s.metrics import tag_scores
from l2s.model import Model
from l2s.tasks.pos import tagger

CRFSUITE_ALGORITHMS = ("lbfgs", "l2sgd", "ap", "pa", "arow")
CRFSUITE_SETTINGS = ("c1", "c2", "max_iterations", "min_freq", "all_possible_states", "all_possible_transitions")


class SequenceTagger(BaseEstimator):
    """Tags sequences whose tokens are dicts of features, or lists of strings.

    The first arguments are those of `l2s.Model`, which is `model_` once fitted. CRFsuite's own settings are taken
    too, with a warning, since they have no effect here.
    """

    def __init__(
        self,
        algorithm: Any = None,
        *,
        epochs: int | None = None,
        beam: Any = None,
        history: int = 1,
        learner: Linear | None = None,
        random_state: Any = 0,
        n_jobs: int | None = 1,
        verbose: bool = False,
        c1: Any = None,
        c2: Any = None,
        max_iterations: Any = None,
        min_freq: Any = None,
        all_possible_states: Any = None,
        all_possible_transitions: Any = None,
    ) -> None:
        self.algorithm, self.epochs, self.beam, self.history, self.learner = algorithm, epochs, beam, history, learner
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose
        self.c1, self.c2, self.max_iterations, self.min_freq = c1, c2, max_iterations, min_freq
        self.all_possible_states, self.all_possible_transitions = all_possible_states, all_possible_transitions

    def fit(self, X: Any, y: Any, X_dev: Any = None, y_dev: Any = None) -> Self:
        """Train from scratch. With dev data, keep the best epoch."""
        algorithm = None if self.algorithm in CRFSUITE_ALGORITHMS else self.algorithm
        ignored = [name for name in CRFSUITE_SETTINGS if getattr(self, name) is not None]
        if ignored := ["algorithm"] * (algorithm is not self.algorithm) + ignored:
            warnings.warn(f"ignoring CRFsuite's {', '.join(ignored)}; tune epochs and learner instead", stacklevel=2)
        task = replace(tagger, history=self.history)
        settings = algorithm, self.epochs, seed_of(self.random_state), jobs_of(self.n_jobs), bool(self.verbose)
        model = Model(task, *settings, learner=self.learner, beam=self.beam)
        self.model_ = model.fit(X, y, None if X_dev is None else (X_dev, y_dev))
        self.classes_ = model.actions()
        return self

    def predict(self, X: Any) -> list[list[Any]]:
        check_is_fitted(self)
        return self.model_.predict(X)

    def predict_single(self, x: Any) -> list[Any]:
        return self.predict([x])[0]

    def predict_marginals(self, X: Any) -> list[list[dict[Any, float]]]:
        """For each token of each sequence, each label's probability."""
        return list(map(self.predict_marginals_single, X))

    def predict_marginals_single(self, x: Any) -> list[dict[Any, float]]:
        check_is_fitted(self)
        return self.model_.marginals(x)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy over all tokens."""
        return float(tag_scores(list(y), self.predict(X))["accuracy"])
