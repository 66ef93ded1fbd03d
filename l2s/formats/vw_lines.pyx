"""The loops over the lines of Vowpal Wabbit's text format. Features are hashed where they stand in the text."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.math cimport NAN, fabs, pow
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from l2s._util.csrc cimport fold, to_key
from l2s.features.attributes cimport composed
from l2s.features.example cimport Example
from l2s.features.hashing cimport TEXT

from l2s._util import limits
from l2s.errors import FormatError

ctypedef fused Char:
    uint8_t
    uint16_t
    uint32_t

cdef double LARGEST = limits.VALUE
cdef uint8_t[128] NAME_ENDS = [c == c":" or ends_word(c) for c in range(128)]


def runs(lines, Py_ssize_t most):
    """Cut lines into pairs: a list of lines that are not blank, then one of blank lines. Neither exceeds `most`."""
    cdef list full = [], blank = []
    cdef bint empty
    for line in lines:
        empty = is_blank(<str?>line)
        if len(blank) == most if empty else blank or len(full) == most:
            yield full, blank
            full, blank = [], []
        (blank if empty else full).append(line)
    if full or blank:
        yield full, blank


def label_fields(list lines not None, known not None, str source, Py_ssize_t number):
    """For each line, what `known` makes of the text before its tag. The first line is `number` of `source`."""
    cdef list found = []
    cdef str line
    cdef PyObject* field
    try:
        for line in lines:
            text = line[:label_end(line)]
            field = PyDict_GetItemWithError(known, text)  # a subscript would call the subclass's method
            found.append(<object>field if field else known[text])
    except FormatError as error:
        raise FormatError(f"{source}:{number + len(found)}: {error}") from None
    return found


def examples(list lines not None, list labels not None, bint named, str source, Py_ssize_t number):
    """An Example for each line. If `named`, it also keeps its features' names."""
    cdef list found = [], names
    cdef str line
    cdef void* text
    cdef Example example, draft = Example.__new__(Example)  # grows as it must, so that the others fit exactly
    draft.reserve(64)
    try:
        for line, label in zip(lines, labels):
            if line is None:
                raise TypeError("a line must be a string, not None")
            line = composed(line)
            draft.size, names, text = 0, [] if named else None, PyUnicode_DATA(line)
            if PyUnicode_KIND(line) == 1:
                add_features(draft, <uint8_t*>text, line, names)
            elif PyUnicode_KIND(line) == 2:
                add_features(draft, <uint16_t*>text, line, names)
            else:
                add_features(draft, <uint32_t*>text, line, names)
            example = Example.__new__(Example)
            example.add_example(draft)
            example.label, example.source = label, names
            example.seal()
            found.append(example)
    except FormatError as error:
        raise FormatError(f"{source}:{number + len(found)}: {error}") from None
    return found


def relabelled(list lines not None, list fields not None, values):
    """The text of the lines, with each value in place of a label."""
    cdef list parts = []
    cdef str line
    for line, field, value in zip(lines, fields, values):
        before, after, length = field.before, field.after, field.length
        if before:
            parts.append(before)
        parts.append(value)
        parts.append(after)
        parts.append(line[length:])
    return "".join(parts)


cdef inline bint is_space(uint32_t c) noexcept:
    return c == 32 or 9 <= c <= 13


cdef inline bint ends_word(uint32_t c) noexcept:
    return c == c"|" or (c <= 32 and is_space(c))


cdef inline bint ends_name(uint32_t c) noexcept:
    return NAME_ENDS[min(c, 127)]


cdef inline bint is_digit(uint32_t c) noexcept:
    return c"0" <= c <= c"9"


cdef bint is_blank(str line) except -1:
    cdef Py_UCS4 c
    for c in line:
        if not is_space(c):
            return False
    return True


cdef Py_ssize_t label_end(str line) except -1:
    """Where the tag begins, or else the first bar. The last word is a tag if it touches the bar or opens with '."""
    cdef Py_ssize_t bar = line.find("|")
    if bar < 0:
        raise FormatError(
            "the line has no |; write it as `label | features`, or give --format if this is not a Vowpal Wabbit file"
        )
    cdef Py_ssize_t end = bar
    while end and is_space(<Py_UCS4>line[end - 1]):
        end -= 1
    cdef Py_ssize_t start = end
    while start and not is_space(<Py_UCS4>line[start - 1]):
        start -= 1
    return start if end == bar or line[start] == "'" else bar


cdef int add_features(Example example, const Char* text, str line, list names) except -1:
    """Add the features from the first bar on. `name` in the namespace `space` hashes as the string "space|name"."""
    cdef Py_ssize_t i = 0, start, colon, anonymous = 0, size = PyUnicode_GET_LENGTH(line)
    cdef uint64_t hash, space = TEXT
    cdef double value, scale = 1
    cdef bint opens, numeric
    cdef str prefix = ""
    while i < size and text[i] != c"|":
        i += 1
    while i < size:
        if is_space(text[i]):
            i += 1
            continue
        opens = text[i] == c"|"
        i += opens
        start, hash, value, numeric = i, <uint64_t>TEXT if opens else space, 1, True
        while i < size and not ends_name(text[i]):
            hash = fold(hash, text[i])
            i += 1
        if start < i < size and text[i] == c" " and not opens and scale == 1 and names is None:
            example.add_key(to_key(hash))  # most features are only a name
            i += 1
            continue
        colon = i
        while i < size and not ends_word(text[i]):
            i += 1
        if i > colon and (opens or i > start + 1):
            numeric = read_number(text, colon + 1, i, &value)

        if opens:
            if not (numeric and fabs(value) <= LARGEST):
                raise FormatError(
                    f"the namespace {line[start:i]!r:.60} needs a finite number after its colon; "
                    "if it is a feature, put a space after the |"
                )
            space, scale, anonymous = fold(hash, c"|") if colon > start else hash, value, 0
            if names is not None:
                prefix = line[start:colon] + "|" if colon > start else ""
        elif not numeric:
            for colon in range(colon, i):
                hash = fold(hash, text[colon])
            example.add(to_key(hash), 1)  # as in VW, a namespace's scale does not reach a string value
            if names is not None:
                names.append(prefix + line[start:i])
        else:
            if not fabs(value * scale) <= LARGEST:
                raise FormatError(
                    f"the value of {line[start:i]!r:.60} must be finite, and within ±{LARGEST:g}; "
                    "leave out a feature whose value is missing"
                )
            if colon == start:
                hash = fold_digits(hash, anonymous)
                anonymous += 1
            example.add(to_key(hash), value * scale)
            if names is not None:
                names.append(prefix + (line[start:colon] or str(anonymous - 1)))
    return 0


cdef uint64_t fold_digits(uint64_t hash, Py_ssize_t number) noexcept:
    return fold(fold_digits(hash, number // 10) if number > 9 else hash, c"0" + number % 10)


cdef bint read_number(const Char* text, Py_ssize_t i, Py_ssize_t end, double* value) noexcept:
    """Whether all of text[i:end] is a decimal number, which goes in `value`. NaN and infinity both give NaN."""
    cdef double mantissa = 0, sign = read_sign(text, &i, end), power = 0, exponent = 0, direction
    cdef Py_ssize_t digits = 0
    cdef bint fraction = False
    if spells(text, i, end, b"nan") or spells(text, i, end, b"inf") or spells(text, i, end, b"infinity"):
        value[0] = NAN
        return True
    while i < end and (is_digit(text[i]) or (text[i] == c"." and not fraction)):
        if text[i] == c".":
            fraction = True
        elif mantissa < 1e18:
            mantissa, power, digits = 10 * mantissa + (text[i] - c"0"), power - fraction, digits + 1
        else:
            power += not fraction
        i += 1
    if i < end and text[i] | 32 == c"e":
        i += 1
        direction = read_sign(text, &i, end)
        if i == end:
            return False
        while i < end and is_digit(text[i]):
            exponent = 10 * exponent + (text[i] - c"0")
            i += 1
        power += direction * exponent
    value[0] = sign * (mantissa * pow(10, power) if mantissa and power else mantissa)
    return digits > 0 and i == end


cdef inline double read_sign(const Char* text, Py_ssize_t* i, Py_ssize_t end) noexcept:
    if i[0] == end or (text[i[0]] != c"-" and text[i[0]] != c"+"):
        return 1
    i[0] += 1
    return -1 if text[i[0] - 1] == c"-" else 1


cdef inline bint spells(const Char* text, Py_ssize_t i, Py_ssize_t end, const char* word) noexcept:
    """Whether text[i:end] is the lower-case `word`, in any case."""
    while i < end and word[0] and text[i] | 32 == <uint32_t>word[0]:
        i, word = i + 1, word + 1
    return i == end and not word[0]
