"""The usual size of some positive numbers, such as costs or weights, which a few huge ones do not move."""

cimport cython
from libc.math cimport frexp

cdef double BULK = 0.75  # the share of the values, from the least up, that is taken to be ordinary
cdef int REACH = 4  # octaves above those, past which a value is left out


@cython.final
cdef class Unit:
    """The mean of the values that are not far above most of them."""

    def __cinit__(self, state=()):
        self.low, self.high, self.inverse = OCTAVES, -1, 1
        self.absorb(state)

    def __reduce__(self):
        return Unit, (self.state(),)

    def state(self, Unit base=None):
        """The values, or those since it was `base`, as a list of (mean, count). Such lists can be joined."""
        base = base or Unit()
        return [
            ((self.totals[i] - base.totals[i]) / (self.counts[i] - base.counts[i]), self.counts[i] - base.counts[i])
            for i in range(self.low, self.high + 1)
            if self.counts[i] > base.counts[i]
        ]

    def absorb(self, state):
        for mean, count in state:
            self.add(mean, count)

    def observe(self, const double[:] values not None):
        for i in range(values.shape[0]):
            self.add(values[i], 1)

    cdef void add(self, double value, double count) noexcept nogil:
        cdef int octave
        if not (0 < value < 1e300 and 0 < count < 1e300):
            return
        if value == self.only:
            self.counts[self.low] += count
            self.totals[self.low] += value * count
            return
        self.only = value if self.high < 0 else 0
        frexp(value, &octave)
        octave = max(0, min(OCTAVES - 1, octave + OCTAVES // 2))
        self.counts[octave] += count
        self.totals[octave] += value * count
        self.low, self.high = min(self.low, octave), max(self.high, octave)
        self.refresh()

    cdef void refresh(self) noexcept nogil:
        cdef double everything = 0, count = 0, total = 0
        cdef int octave, last = self.high
        for octave in range(self.low, self.high + 1):
            everything += self.counts[octave]
        for octave in range(self.low, self.high + 1):
            if octave <= last:
                count, total = count + self.counts[octave], total + self.totals[octave]
                last = min(last, octave + REACH) if count >= BULK * everything else last
        self.inverse = count / total if count else 1
