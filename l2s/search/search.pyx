"""The object that a task's function talks to, and one run of that function.

`Search` checks each call. Which option is taken is up to a `Guide`.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, fabs

from l2s._util.csrc cimport fold, to_key
from l2s.features.hashing cimport HISTORY
from l2s.learners.actions cimport code_of, in_order, new_options, plain
from l2s.search.history cimport ngrams_of, push

from itertools import repeat

from l2s._util import limits
from l2s.errors import L2SError, TaskError

cdef double LARGEST = limits.VALUE
cdef Options UNKNOWN_ACTION = new_options([limits.ACTIONS])


class Abort(BaseException):
    """Raised by a guide to end a run that has nothing more to tell. The run's output is then None."""


cdef class Guide:
    """One interpretation of a task's calls."""

    cdef Py_ssize_t decide(self, Search search) except -1:
        """The option to take in the call that `search` is serving."""
        raise NotImplementedError

    cdef Py_ssize_t known_size(self) noexcept:
        """How many candidates the next call has, if it is a `choose` that an earlier run has read; else 0."""
        return 0

    cdef object once(self, Search search, function):
        """The result of `function`, or what it gave an earlier run at this point."""
        return function()

    cdef object begin_round(self, Search search, state):
        """The state for the next round of `search.loop`: this one, or another run's."""
        return state

    cdef int finish(self, Search search) except -1:
        """Called once the function has returned."""
        return 0


@cython.final
cdef class Program:
    """A task's function, bound to a model's classifiers and to what its `setup` returned."""

    def __cinit__(self, task, setup, Classifiers classifiers not None, state=None):
        self.task, self.state, self.memo = task, {} if state is None else state, {}
        self.function, self.setup, self.classifiers = task.function, setup, classifiers
        self.history, self.order, self.stop = task.history, -1 if task.order is None else task.order, task.stop
        self.max_steps, self.usual_weight = task.max_steps or limits.STEPS, Unit()

    @property
    def most_states(self):
        """At one step, as far as the last actions tell them apart."""
        return float(self.classifiers.n_actions) ** max(self.history, self.order)

    cdef object execute(self, examples, Py_ssize_t item, Guide guide, Reading reading, bint is_first):
        """Run the function once under `guide`, and return what it returns."""
        cdef Search search = Search.__new__(Search)
        search.program, search.guide, search.item, search.reading = self, guide, item, reading
        search.examples, search.is_first, search.recent.length = examples, is_first, max(0, self.order)
        try:
            output = self.function(search, examples)
        except BaseException as error:
            if search.error is None:
                error.add_note(f"The task was running on item {item}, and had made {search.step} decisions.")
                raise
            if search.error is error and type(error) is not Abort:
                raise
        finally:
            search.guide = None
        if type(search.error) is Abort:
            search.error = None  # its traceback leads back to `search`
            return None
        if search.error is not None:
            raise search.error
        try:
            guide.finish(search)
        except L2SError as error:
            raise search.fail(error, search.step - 1) from None
        return output


@cython.final
cdef class Search:
    """What a task's function receives: it makes decisions with `predict` or `choose`, and declares `loss`."""

    def __dealloc__(self):
        PyMem_Free(self.recent.keys)

    @property
    def setup(self):
        """What the task's `setup` returned."""
        return None if self.program is None else self.program.setup

    @property
    def module(self):
        """A neural policy's module: the one in training, or a frozen copy at prediction."""
        return None if self.program is None else getattr(self.program.classifiers.backbone, "module", None)

    def once(self, function, /):
        """The result of `function()`, computed once for each sequence of actions, however many runs come here."""
        cdef Guide guide = self.begin()
        try:
            if not callable(function):
                raise L2SError(f"`once` takes a function of no arguments, not {function!r:.60}")
            value = guide.once(self, function)
        except BaseException as error:
            raise self.fail(error, self.step)
        self.guide, self.onces = guide, self.onces + 1
        return value

    def loop(self, state, /):
        """The state for each round of the function's main loop, which `break` or `return` ends.

        It is a promise that the state holds all that the function keeps from round to round. A round may then be
        given a `copy()` of another run's state, so that a fork replays nothing.
        """
        cdef Guide guide = self.begin()
        if not callable(getattr(state, "copy", None)):
            raise self.fail(L2SError(f"`loop` takes a state with a `copy` method, not {state!r:.60}"), self.step)
        self.guide = guide
        if self.step or self.loops:  # the state cannot know of what came before
            return repeat(state)
        cdef Loop loop = Loop.__new__(Loop)
        loop.search, loop.state, self.loops = self, state, True
        return loop

    def predict(
        self, features, oracle=None, allowed=None, *, costs=None, learner=None, state=..., weight=1.0, greedy=False
    ):
        """Make one decision, and return its action."""
        cdef Guide guide = self.begin()
        cdef Py_ssize_t option, index
        try:
            if self.options is None or learner is not self.classifier.name:
                self.classifier = self.program.classifiers.get(learner, False)
            self.features, self.is_greedy = features, greedy
            if allowed is not None or self.options is None or self.options is not self.classifier.actions.everything:
                self.constrain(allowed)
            if self.step + 1 >= self.program.max_steps and self.enforce_limit(allowed):
                oracle = costs = None
            option = self.ask(guide, oracle, costs, state, weight)
            index = self.options.indices[option]
            if self.unknown_action is None:
                action = self.classifier.actions.values[index]
                self.advance(option, self.classifier.actions.codes[index])
            else:
                action = self.unknown_action
                self.advance(option, code_of(action))
        except BaseException as error:
            raise self.fail(error, self.step)
        self.guide = guide
        return action

    def choose(
        self, candidates, oracle=None, *, costs=None, learner=None, state=..., weight=1.0, greedy=False, sketches=None
    ):
        """Make one decision among candidates that each have their own features, and return its index.

        `candidates` may be a function that returns them, which is called only if they are needed.
        `sketches` are cheaper features of the same candidates, which only a pruner reads.
        """
        cdef Guide guide = self.begin()
        cdef Py_ssize_t option
        try:
            self.classifier, self.features = self.program.classifiers.get(learner, True), candidates
            self.options, self.unknown_action, self.size = None, None, guide.known_size() if callable(candidates) else 0
            self.is_greedy = greedy
            if self.size == 0:
                self.size = len(self.candidates())
            if self.step + 1 >= self.program.max_steps:
                self.enforce_limit(())
            option = self.ask(guide, oracle, costs, state, weight)
            self.advance(option, option)
        except BaseException as error:
            raise self.fail(error, self.step)
        self.guide = guide
        return option

    def loss(self, value, name=None, /):
        """Add to the episode's loss. A function of no arguments is called only if the loss is needed.

        `evaluate` also reports the share of the loss that has each `name`.
        """
        cdef Guide guide = self.begin()
        cdef double before = self.declared
        try:
            if self.reading == NOTHING or value is False:
                pass
            elif value is True:
                self.declared += 1
            elif not callable(value):
                self.declared += finite(value, "the loss")
            elif self.reading == EVERYTHING:
                self.declared += finite(value(), "the loss")
            else:
                self.declared = NAN
            if name is not None and self.reading != NOTHING:
                self.add_share(name, self.declared - before)
        except BaseException as error:
            raise self.fail(error, self.step - 1)
        self.guide, self.program.declared_loss = guide, True

    cdef int add_share(self, name, double loss) except -1:
        if not isinstance(name, str):
            raise L2SError(f"the name of a loss is a string, not {name!r:.60}")
        if self.shares is None:
            self.shares = {}
        self.shares[name] = self.shares.get(name, 0.0) + loss
        return 0

    cdef inline Guide begin(self):
        """Take the guide for the length of one call."""
        if self.error is not None:
            raise self.error
        if self.guide is None:
            raise TaskError(
                "`search` was called after its function returned, or from a function passed to `search`; "
                "it serves one run, one call at a time"
            )
        cdef Guide guide = self.guide
        self.guide = None
        return guide

    cdef object fail(self, error, Py_ssize_t step):
        """Latch an error, so that the function cannot swallow it. One of ours gains its place."""
        if isinstance(error, L2SError):
            error.args = (f"item {self.item}, step {max(step, 0)}: {error}",)
            if type(error) is L2SError:
                error.__class__ = TaskError
        self.error = error
        return error

    cdef list candidates(self):
        """Those of the `choose` being served."""
        if self.size and type(self.features) is list:
            return <list>self.features
        given = self.features() if callable(self.features) else self.features
        if isinstance(given, (str, dict, set, frozenset)) or not hasattr(given, "__iter__"):
            raise L2SError(f"`choose` takes a list of each candidate's features, not {given!r:.60}")
        self.features = list(given)
        if not self.features:
            raise L2SError("there are no candidates to choose from")
        if self.size and self.size != len(<list>self.features):
            raise L2SError("the number of candidates changed, though the actions did not. Is the function random?")
        return <list>self.features

    cdef int constrain(self, allowed) except -1:
        self.unknown_action = None
        if allowed is None:
            self.options = self.classifier.actions.all()
        else:
            if type(allowed) is not tuple and type(allowed) is not list and hasattr(allowed, "__next__"):
                allowed = list(allowed)
            self.options = self.classifier.actions.options(allowed, self.program.classifiers.factory is not None)
            if self.options.size == 0:
                allowed = in_order(allowed)
                if not allowed:
                    raise L2SError("`allowed` is empty; pass None to allow every action")
                self.options, self.unknown_action = UNKNOWN_ACTION, plain(allowed[0])
        self.size = self.options.size
        return 0

    cdef int enforce_limit(self, allowed) except -1:
        """From the last step that `max_steps` permits, force `stop` where it can be taken. True if it was."""
        cdef Py_ssize_t limit = self.program.max_steps
        stop = self.program.stop
        if stop is None and self.step >= limit:
            raise L2SError(
                f"the function has not ended after {limit:,} decisions; if it waits for an action, "
                "name that action: @l2s.task(max_steps=..., stop=...)"
            )
        if stop is None:
            return False
        if self.step >= 2 * limit + 16:
            raise L2SError(f"the function goes on past max_steps={limit:,}; it must end once it gets {stop!r}")
        if self.options is None:
            return False
        cdef Py_ssize_t index = self.classifier.actions.index(stop, False)
        if index >= 0 and self.options.position(index) >= 0:
            self.options, self.unknown_action, self.size = new_options([index]), None, 1
        elif index < 0 and (self.classifier.name is None if allowed is None else stop in in_order(allowed)):
            self.options, self.unknown_action, self.size = UNKNOWN_ACTION, stop, 1
        else:
            return False
        return True

    cdef inline Py_ssize_t ask(self, Guide guide, oracle, costs, state, weight) except -1:
        self.oracle, self.costs, self.state = oracle, costs, None if state is Ellipsis else state
        self.narrowed |= state is not Ellipsis
        self.weight = <double>weight if type(weight) is float else finite(weight, "the weight")
        if not 0 <= self.weight <= LARGEST:
            raise L2SError(f"the weight is {weight}; it must be finite, and cannot be negative")
        if self.step & 255 == 255:
            PyErr_CheckSignals()  # a compiled task would never notice Ctrl-C
        return guide.decide(self)

    cdef inline int advance(self, Py_ssize_t option, uint64_t code) except -1:
        self.step += 1
        self.path = fold(self.path + HISTORY, option)
        self.declared = self.onces = 0
        return push(&self.recent, 0, fold(code, (self.classifier.number + 1) << 32))

    cdef uint64_t successor_prefix(self) except? 0:
        """A hash of what the Markov state after this call will hold besides the action that is taken."""
        cdef uint64_t hash = fold(fold(HISTORY, self.step), self.classifier.number)
        if self.recent.length > 1:
            hash = fold(hash, ngrams_of(&self.recent, 0)[self.recent.length - 2])
        return to_key(hash)


@cython.final
@cython.internal
cdef class Loop:
    cdef Search search
    cdef object state

    def __iter__(self):
        return self

    def __next__(self):
        cdef Guide guide = self.search.begin()
        try:
            self.state = guide.begin_round(self.search, self.state)
        except BaseException as error:
            raise self.search.fail(error, self.search.step)
        self.search.guide = guide
        return self.state


cdef double finite(value, str what) except? -1:
    cdef double number
    if type(value) is float or type(value) is int:
        number = value
    elif hasattr(value, "__float__") and not isinstance(value, str) and getattr(value, "ndim", 0) == 0:
        number = float(value)
    else:
        raise L2SError(f"{what} is {value!r:.60}; it must be one number")
    if not fabs(number) <= LARGEST:
        raise L2SError(f"{what} is {number}; it must be finite, and within ±{LARGEST:g}")
    return number
