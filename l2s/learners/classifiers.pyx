"""A model's classifiers: one for each `learner=` name that its task uses, and any that its algorithm adds."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport to_key
from l2s._util.memory cimport resized
from l2s.features.hashing cimport BIAS
from l2s.learners.actions cimport in_order, new_options, plain

from l2s._util import limits
from l2s.errors import L2SError
from l2s.learners import backbone as backbones


@cython.final
@cython.internal
@cython.no_gc
cdef class Row(Query):
    """One row of a batch. Its arrays are one allocation, at `context`."""

    cdef double* numbers  # [size], by option: the costs or the gradient
    cdef list indices  # of the actions, in the caller's order; None if there are candidates

    def __dealloc__(self):
        PyMem_Free(self.context)

    cdef inline Py_ssize_t option(self, Py_ssize_t i) except -1:
        """The option that the caller's i-th number belongs to."""
        return i if self.indices is None else self.options.position(self.indices[i])


@cython.final
cdef class Classifier:
    """Scores batches of features, and learns from them. A batch is a sequence of rows.

    A multiclass classifier's row is one set of features, and has a number for each action: for each of `actions`, or
    by default for all that it knows. `contexts` gives each row the keys of some history features.
    A ranker's row is a list of candidates' features, and has a number for each candidate.
    A regressor's row is one set of features, and has one number.

    >>> import l2s
    >>> classifier = Classifiers().add("pets", ["cat", "dog"], l2s.Linear().build())
    >>> classifier.update([["purrs"], ["barks"]], costs=[[0, 1], [1, 0]])
    >>> [cat > dog for cat, dog in classifier.scores([["purrs"], ["barks"]])]
    [True, False]
    """

    def scores(self, batch, *, actions=None, contexts=None):
        """Each row's scores. The higher an option's score, the better; a regressor's score is its estimate."""
        cdef Row row
        cdef Py_ssize_t i
        cdef list found = []
        for row in self.rows(batch, None, actions, contexts, None):
            self.scorer.score(row, row.scores)
            found.append(row.scores[0] if self.regresses else [row.scores[row.option(i)] for i in range(row.size)])
        return found

    def best(self, candidates, Py_ssize_t count):
        """The indices of a ranker's `count` best candidates, ascending. The earlier wins a tie, and None beats all."""
        cdef list given = list(candidates), kept = []
        cdef Row row = <Row>self.row([() if each is None else each for each in given], None, ())
        cdef Py_ssize_t i, place, size = 0
        if self.actions is not None or self.regresses or count < 1:
            raise L2SError("`best` is for a ranker, and a count of at least 1")
        self.scorer.score(row, row.scores)
        for i in range(row.size):  # `numbers` holds the highest scores so far, descending
            if given[i] is None:
                row.scores[i] = INFINITY
            place, size = size, min(size + 1, count)
            while place and row.numbers[place - 1] < row.scores[i]:
                row.numbers[place], place = row.numbers[place - 1], place - 1
            row.numbers[place] = row.scores[i]
        cdef double bar = row.numbers[size - 1]
        cdef Py_ssize_t ties = 0
        for i in range(size):
            ties += row.numbers[i] == bar
        for i in range(row.size):
            ties -= row.scores[i] == bar
            if row.scores[i] > bar or (row.scores[i] == bar and (ties >= 0 or given[i] is None)):
                kept.append(i)
        return kept

    def update(self, batch, costs not None, *, actions=None, contexts=None, weights=None):
        """Learn from each row's costs in turn. A regressor takes a step of least squares towards each cost."""
        cdef Learner learner = self.learner()
        cdef Row row
        for row in self.rows(batch, costs, actions, contexts, weights):
            if self.regresses:
                learner.score(row, row.scores)
                row.numbers[0] = row.scores[0] - row.numbers[0]
                descend(learner, [row])
            else:
                learner.learn(row, row.numbers)

    def step(self, batch, gradients not None, *, actions=None, contexts=None, weights=None):
        """Make one update against the gradient of some loss with respect to the batch's scores."""
        descend(self.learner(), self.rows(batch, gradients, actions, contexts, weights))

    cdef Learner learner(self):
        if not isinstance(self.scorer, Learner):
            raise L2SError(f"the classifier {self.name!r} is a copy for prediction, which cannot learn")
        return <Learner>self.scorer

    cdef list indices(self, actions):
        """The indices of some actions, or of all; None unless the classifier is multiclass."""
        if self.actions is None:
            if actions is not None:
                raise L2SError(f"the classifier {self.name!r} is not multiclass, so it takes no `actions`")
            return None
        actions = self.actions.values if actions is None else in_order(actions)
        cdef list indices = [self.actions.index(action, False) for action in actions]
        if -1 in indices:
            raise L2SError(f"the classifier {self.name!r} has no action {actions[indices.index(-1)]!r:.60}")
        return indices

    cdef list rows(self, batch, numbers, actions, contexts, weights):
        """The whole batch, checked, so that a bad row is refused before anything is learned."""
        for given in (numbers, contexts, weights):
            if given is not None and len(given) != len(batch):
                raise L2SError(f"the batch has {len(batch)} rows, but {given!r:.60} has {len(given)}")
        cdef list rows = [], indices = self.indices(actions)
        cdef Options options = None if indices is None else new_options(indices[:])
        if indices and options.size < len(indices):
            raise L2SError(f"`actions` names an action twice: {actions!r:.60}")
        cdef Row row
        cdef Py_ssize_t i, j
        for i, features in enumerate(batch):
            row = <Row>self.row(features, options, () if contexts is None else contexts[i])
            row.indices, row.weight = indices, 1 if weights is None else weights[i]
            if not (isfinite(row.weight) and row.weight >= 0):
                raise L2SError(f"row {i} has the weight {row.weight}; it must be finite, and not negative")
            rows.append(row)
            if numbers is None:
                continue
            given = (numbers[i],) if self.regresses else numbers[i]
            if isinstance(given, dict) or len(given) != row.size:
                raise L2SError(f"row {i} needs a list of {row.size} numbers, one for each option, not {given!r:.60}")
            for j, number in enumerate(given):
                if not isfinite(number):
                    raise L2SError(f"row {i} has the number {number}; costs and gradients must be finite")
                row.numbers[row.option(j)] = number
        return rows

    cdef Query row(self, features, Options options, context):
        cdef Row row = Row.__new__(Row)
        cdef Py_ssize_t i, n = len(context)
        if options is None:
            row.candidates = [self.scorer.read(each) for each in ((features,) if self.regresses else features)]
            row.size, row.digest = len(row.candidates), 1
        else:
            row.options, row.example = options, self.scorer.read(features)
            row.size, row.digest, row.n_context = row.options.size, row.example.digest, n + 1
        if row.size == 0:
            raise L2SError(f"the classifier {self.name!r} has no actions or candidates to choose from")
        if n and (options is None or n > limits.HISTORY):
            raise L2SError(f"a context is for a multiclass classifier, and has at most {limits.HISTORY} keys")
        row.context = <uint64_t*>resized(NULL, (n + 1 + 2 * row.size) * sizeof(uint64_t))
        row.numbers, row.scores = <double*>(row.context + n + 1), <float*>(row.context + n + 1 + row.size)
        for i in range(n):
            row.context[i] = <uint64_t>context[i] | 1
        row.context[n] = to_key(BIAS)
        return row


cdef int descend(Learner learner, list rows) except -1:
    """One update against the rows' `numbers`."""
    cdef Row row
    cdef Py_ssize_t i
    learner.begin()
    for row in rows:
        for i in range(row.size):
            row.scores[i] = row.numbers[i] * row.weight
        learner.push(row, row.scores)
    return learner.commit()


@cython.final
cdef class Classifiers:
    """Classifiers from (name, actions, scorer) triples.

    With a `factory(name, chooses)`, which returns the actions and the learner of a new classifier, they
    are classifiers to train: new classifiers and actions are added as the task names them.
    """

    def __cinit__(self, triples=(), factory=None, backbone=None):
        self.backbone = backbone
        self.members, self.predictors, self.choosers, self.factory = [], {}, {}, factory
        for name, actions, scorer in triples:
            self.add(name, actions, scorer)

    def __iter__(self):
        return iter(self.members)

    @property
    def n_actions(self):
        """Of all the classifiers. It grows whenever one of their action sets does."""
        cdef Classifier each
        return sum([len(each.actions.values) for each in self.members if each.actions is not None])

    @property
    def grows(self):
        """Whether these are in training, where new ones may be added."""
        return self.factory is not None

    def add(self, name, actions, Scorer scorer not None):
        """A new classifier, which is multiclass unless `actions` is None."""
        cdef Classifier classifier = Classifier.__new__(Classifier)
        classifier.name, classifier.scorer, classifier.number = name, scorer, len(self.members)
        classifier.actions = actions if actions is None or type(actions) is Actions else Actions(actions)
        classifier.regresses = actions is None and backbones.is_regressor(name)
        self.members.append(classifier)
        (self.choosers if actions is None else self.predictors)[name] = classifier
        return classifier

    def multiclass(self, name, actions=()):
        """The classifier of `predict` with this name. In training it is added if it is new, and so are `actions`."""
        cdef Classifier classifier = self.get(name, False)
        for action in in_order(actions):
            classifier.actions.index(action, self.factory is not None)
        return classifier

    def ranker(self, name):
        """The classifier of `choose` with this name. In training it is added if it is new."""
        return self.get(name, True)

    def find_ranker(self, name):
        """The same, or None if there is none so far."""
        return self.choosers.get(name)

    def regressor(self, *name):
        """The regressor with this name, which may have several parts. In training it is added if it is new."""
        return self.get((backbones.REGRESSOR, *name), True)

    def grown(self, name, actions):
        """`multiclass` or, if `actions` is None, `ranker`."""
        return self.ranker(name) if actions is None else self.multiclass(name, actions)

    cdef Classifier get(self, name, bint chooses):
        if name is not None and type(name) is not str:
            name = plain(name)
        classifier = (self.choosers if chooses else self.predictors).get(name)
        if classifier is not None:
            return <Classifier>classifier
        if self.factory is None:
            call = "choose" if chooses else "predict"
            raise L2SError(f"training never reached a `{call}` with learner={name!r}, so the model cannot decide")
        return self.add(name, *self.factory(name, chooses))
