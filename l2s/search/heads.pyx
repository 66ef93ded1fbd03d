"""A model's classifiers, one for each `learner=` name that its task uses."""

cimport cython

from l2s.search.actions cimport plain

from l2s.errors import L2SError


@cython.final
cdef class Head:
    """One classifier and its actions."""


@cython.final
cdef class Heads:
    """Heads from (name, actions, scorer) triples.

    With a `factory(name, chooses)`, which returns the actions and the learner of a new head, they
    are heads to train: new heads and actions are added as the task names them.
    """

    def __cinit__(self, triples=(), factory=None, backbone=None):
        self.backbone = backbone
        self.heads, self.predictors, self.choosers, self.factory = [], {}, {}, factory
        for name, actions, scorer in triples:
            self.add(name, actions, scorer)

    def __iter__(self):
        return iter(self.heads)

    def add(self, name, Actions actions, Scorer scorer not None):
        cdef Head head = Head.__new__(Head)
        head.name, head.actions, head.scorer, head.number = name, actions, scorer, len(self.heads)
        self.heads.append(head)
        (self.choosers if actions is None else self.predictors)[name] = head
        return head

    def grown(self, name, actions):
        """The head of this name, added if it is new, and given those of the actions that it lacks."""
        cdef Head head = self.get(name, actions is None)
        for action in actions or ():
            head.actions.index(action, True)
        return head

    cdef Head get(self, name, bint chooses):
        if name is not None and type(name) is not str:
            name = plain(name)
        head = (self.choosers if chooses else self.predictors).get(name)
        if head is not None:
            return <Head>head
        if self.factory is None:
            call = "choose" if chooses else "predict"
            raise L2SError(f"training never reached a `{call}` with learner={name!r}, so the model cannot decide")
        return self.add(name, *self.factory(name, chooses))
