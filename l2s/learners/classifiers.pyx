"""A model's classifiers, one for each `learner=` name that its task uses."""

cimport cython

from l2s.learners.actions cimport plain

from l2s.errors import L2SError


@cython.final
cdef class Classifier:
    """One classifier and its actions."""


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

    def add(self, name, Actions actions, Scorer scorer not None):
        cdef Classifier classifier = Classifier.__new__(Classifier)
        classifier.name, classifier.actions, classifier.scorer, classifier.number = name, actions, scorer, len(self.members)
        self.members.append(classifier)
        (self.choosers if actions is None else self.predictors)[name] = classifier
        return classifier

    def grown(self, name, actions):
        """The classifier of this name, added if it is new, and given those of the actions that it lacks."""
        cdef Classifier classifier = self.get(name, actions is None)
        for action in actions or ():
            classifier.actions.index(action, True)
        return classifier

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
