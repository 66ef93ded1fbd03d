"""Openly licensed corpora to download, and a small sample that comes with the package."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from l2s.errors import L2SError


@dataclass(frozen=True)
class File:
    """One split of a corpus."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Corpus:
    """A corpus at a fixed commit, with its files by split."""

    url: str
    files: Mapping[str, File]
    licence: str
    credit: str


CORPORA = {
    "ud-ewt": Corpus(
        url="https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/"
        "15d613d8447b3478787d4c278730a1e48a945efb/",
        files={
            "train": File("en_ewt-ud-train.conllu", "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b"),
            "dev": File("en_ewt-ud-dev.conllu", "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6"),
            "test": File("en_ewt-ud-test.conllu", "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd"),
        },
        licence="CC BY-SA 4.0 for the annotations; the web texts belong to their authors",
        credit="Natalia Silveira, Timothy Dozat, Marie-Catherine de Marneffe, Samuel Bowman, Miriam Connor, "
        "John Bauer, Christopher Manning, Sebastian Schuster, Nathan Schneider, Ethan Chi, Hanzhi Zhu, "
        "Daniel Galbraith; Stanford University",
    ),
    "wnut17": Corpus(
        url="https://raw.githubusercontent.com/leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603/",
        files={
            "train": File("wnut17train.conll", "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5"),
            "dev": File("emerging.dev.conll", "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8"),
            "test": File("emerging.test.annotated", "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0"),
        },
        licence="CC BY 4.0",
        credit="Leon Derczynski, Eric Nichols, Marieke van Erp, Nut Limsopatham (2017)",
    ),
}


def fetch(name: str, split: str, *, cache: str | os.PathLike[str] | None = None) -> Path:
    """The path of one split of a corpus, downloaded unless the folder `cache` holds a sound copy.

    By default `cache` is the folder `l2s` in the user's cache directory.
    """
    if name not in CORPORA:
        raise L2SError(f"unknown corpus {name!r}; choose from {', '.join(CORPORA)}")
    corpus = CORPORA[name]
    if split not in corpus.files:
        raise L2SError(f"{name} has no split {split!r}; choose from {', '.join(corpus.files)}")

    import pooch

    file = corpus.files[split]
    url = corpus.url + file.name
    folder = Path(pooch.os_cache("l2s") if cache is None else cache).expanduser() / name
    try:
        return Path(pooch.retrieve(url, f"sha256:{file.sha256}", fname=file.name, path=folder))
    except OSError as error:
        reason = " ".join(str(error).split())
        raise L2SError(f"cannot download {url} ({reason}); try again, or put a copy at {folder / file.name}") from error
    except ValueError as error:
        raise L2SError(
            f"the download of {url} has the wrong checksum and was discarded; "
            "try again, and check whether a proxy alters it"
        ) from error


def sample(split: str) -> Path:
    """The path of the bundled CoNLL-U sample, "train" or "test": model-labelled, for demonstration only."""
    if split not in ("train", "test"):
        raise L2SError(f"the sample has no split {split!r}; choose from train, test")
    return Path(__file__).parent / "sample" / f"{split}.conllu"
