"""An accent means the same whether it was typed as part of its letter or after it."""

from unicodedata import is_normalized, normalize


def composed(values: list[str]) -> list[str]:
    """The values in Unicode NFC: the same list, if they are so already."""
    return values if is_normalized("NFC", " ".join(values)) else [normalize("NFC", value) for value in values]
