"""What templates can read off a word, in any script."""

from cpython.unicode cimport PyUnicode_FromKindAndData

from l2s.features.hashing cimport TEXT, fold_slice, fold_text

from unicodedata import category, normalize


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef str composed(str word):
    """The word in NFC, so that an accent means the same however it was typed."""
    return word if PyUnicode_IS_ASCII(word) else normalize("NFC", word)


cpdef str shape(str word):
    """X, x, a and d for upper-case, lower-case and caseless letters and digits; runs are cut to two."""
    cdef Py_UCS4 letter, symbol, last = 0, before_last = 0
    cdef Py_UCS4[32] symbols
    cdef Py_ssize_t size = 0
    for letter in word:
        if letter.islower():
            symbol = "x"
        elif letter.isupper() or letter.istitle():
            symbol = "X"
        elif letter.isdigit():
            symbol = "d"
        elif letter.isalpha():
            symbol = "a"
        elif letter > 127 and category(letter).startswith("M"):
            continue  # a combining mark belongs to the letter before it
        else:
            symbol = letter
        if size < 32 and not symbol == last == before_last:
            symbols[size] = symbol
            size += 1
        last, before_last = symbol, last
    return PyUnicode_FromKindAndData(4, symbols, size)


cpdef str case(str word):
    if word.islower():
        return "lower"
    if word.istitle():
        return "title"
    if word.isupper():
        return "upper"
    return "none" if word.lower() == word else "mixed"


cdef int describe(str word, const Attribute* attributes, Py_ssize_t count, uint64_t* hashes) except -1:
    """Hash each of a word's attributes. Affixes are those of the case-folded word."""
    word = composed(word)
    cdef str lower = word.casefold()
    cdef Py_ssize_t i, length = len(lower)
    for i in range(count):
        if attributes[i].kind == WORD:
            hashes[i] = fold_text(TEXT, word)
        elif attributes[i].kind == LOWER:
            hashes[i] = fold_text(TEXT, lower)
        elif attributes[i].kind == CASE:
            hashes[i] = fold_text(TEXT, case(word))
        elif attributes[i].kind == SHAPE:
            hashes[i] = fold_text(TEXT, shape(word))
        elif attributes[i].kind == PREFIX:
            hashes[i] = fold_slice(TEXT, lower, 0, min(length, attributes[i].size))
        else:
            hashes[i] = fold_slice(TEXT, lower, max(0, length - attributes[i].size), length)
    return 0
