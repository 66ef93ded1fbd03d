"""`SequenceTagger`: a tagger with the interface of sklearn-crfsuite's `CRF`."""

import warnings
from dataclasses import replace
from itertools import chain
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from l2s import algorithms
from l2s.debugging.weights import Table
from l2s.errors import L2SError
from l2s.features import names
from l2s.integrations.sklearn.conventions import jobs_of, seed_of
from l2s.integrations.sklearn.nesting import Nesting, Outputs
from l2s.learners import Linear
from l2s.metrics import tag_scores
from l2s.model import Model
from l2s.tasks.pos import tagger

CRFSUITE_ALGORITHMS = {
    "lbfgs": algorithms.CRF(margin=2, weighted=False),
    "l2sgd": algorithms.CRF(margin=2, weighted=False),
    "ap": algorithms.StructuredPerceptron(),
    "pa": algorithms.StructuredSVM(),
    "arow": algorithms.StructuredSVM(),
}
EPOCHS = 4  # under those names
LEARNER = Linear(rate=2.5, damping=3)


class SequenceTagger(Nesting):
    """Tags sequences whose tokens are dicts of features, or lists of strings.

    The first arguments are those of `l2s.Model`, which is `model_` once fitted, and the others are CRFsuite's.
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
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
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
        if self.min_freq:
            warnings.warn("ignoring CRFsuite's min_freq; to leave out rare features, raise c1", stacklevel=2)
        X = list(X) if hasattr(X, "__next__") else X
        self.model_ = self._new_model().fit(X, y, None if X_dev is None else (X_dev, y_dev))
        self.classes_, self._names = self.model_.actions(), names.distinct(chain.from_iterable(X))
        return self

    def predict(self, X: Any) -> list[list[Any]]:
        check_is_fitted(self)
        return Outputs(self.model_.predict(X))

    def predict_single(self, x: Any) -> list[Any]:
        return self.predict([x])[0]

    def predict_marginals(self, X: Any) -> list[list[dict[Any, float]]]:
        """For each token of each sequence, each label's probability."""
        return Outputs(map(self.predict_marginals_single, X))

    def predict_marginals_single(self, x: Any) -> list[dict[Any, float]]:
        check_is_fitted(self)
        return self.model_.marginals(x)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy over all tokens."""
        return float(tag_scores(list(y), self.predict(X))["accuracy"])

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The weights, by feature and label."""
        table = self._table()
        if "_names" not in vars(self):
            raise AttributeError("this estimator was stored without its features' names; use `model_.weights(X)`")
        return table.named(names.by_key(self._names))

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The weights, by one label and the next."""
        return self._table().transitions()

    @property
    def size_(self) -> int:
        """The bytes of the model's file."""
        check_is_fitted(self)
        return self.model_.size()

    def _table(self) -> Table:
        check_is_fitted(self)
        return Table(self.model_.classifiers.multiclass(None))

    def _new_model(self) -> Model:
        algorithm, epochs, learner = self._algorithm(), self.epochs, self.learner
        if isinstance(algorithm, str) and algorithm in CRFSUITE_ALGORITHMS:
            algorithm, epochs = CRFSUITE_ALGORITHMS[algorithm], EPOCHS if epochs is None else epochs
            learner = learner or LEARNER
        settings = algorithm, epochs, seed_of(self.random_state), jobs_of(self.n_jobs), bool(self.verbose)
        model = Model(replace(tagger, history=self.history), *settings, learner=learner, beam=self.beam)
        if self.max_iterations is not None and self.epochs is None:
            model.epochs = max(1, min(model.epochs, self.max_iterations))
        if self.c1 or self.c2:
            if not isinstance(model.learner, Linear):
                raise L2SError("c1 and c2 regularise only the linear learner")
            model.learner = replace(model.learner, l1=self.c1 or 0.0, l2=self.c2 or 0.0)
        return model

    def _algorithm(self) -> Any:
        return self.algorithm


class CRF(SequenceTagger):
    """The same, with "lbfgs" as its default."""

    def _algorithm(self) -> Any:
        return self.algorithm or "lbfgs"
