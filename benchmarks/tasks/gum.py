"""The documents of gum-coref, which two tasks read."""

from common import treebank


def documents(split):
    """Each document's sentences."""
    found = []
    for sentence in treebank("gum-coref", split):
        if "# newdoc id" in str(sentence):
            found.append([])
        found[-1].append(sentence)
    return found
