import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from l2s import datasets
from l2s.datasets import Corpus, File, fetch, sample
from l2s.errors import L2SError
from l2s.formats import conllu

CONTENT = b"word\tO\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file of a loopback server, whose corpus takes the place of the real ones."""
    file = tmp_path / "train.conll"
    file.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        files = {"train": File(file.name, hashlib.sha256(CONTENT).hexdigest())}
        corpus = Corpus(f"http://127.0.0.1:{server.server_port}/", files, "CC0", "nobody")
        monkeypatch.setattr(datasets, "CORPORA", {"toy": corpus})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield file
        server.shutdown()


def test_fetch_downloads_once_and_mends_a_damaged_copy(served, tmp_path):
    path = fetch("toy", "train", cache=tmp_path / "cache")
    assert path.read_bytes() == CONTENT
    path.write_bytes(b"damaged")
    assert fetch("toy", "train", cache=tmp_path / "cache").read_bytes() == CONTENT
    served.unlink()
    assert fetch("toy", "train", cache=tmp_path / "cache") == path


def test_a_wrong_checksum_leaves_nothing(served, tmp_path):
    served.write_bytes(b"altered")
    with pytest.raises(L2SError, match="wrong checksum"):
        fetch("toy", "train", cache=tmp_path / "cache")
    assert not list((tmp_path / "cache" / "toy").iterdir())


def test_a_failed_download(served, tmp_path):
    served.unlink()
    with pytest.raises(L2SError, match=r"^cannot download .*404.*put a copy at .*train\.conll$"):
        fetch("toy", "train", cache=tmp_path / "cache")


def test_unknown_names(served):
    with pytest.raises(L2SError, match="unknown corpus 'ewt'; choose from toy"):
        fetch("ewt", "train")
    with pytest.raises(L2SError, match="no split 'valid'; choose from train"):
        fetch("toy", "valid")
    with pytest.raises(L2SError, match="choose from train, test"):
        sample("dev")


def test_checksums_are_those_of_the_corpora(data):
    sums = dict(line.split() for line in (data / "SHA256SUMS").read_text().splitlines())
    for name, corpus in datasets.CORPORA.items():
        for split, file in corpus.files.items():
            assert sums[file.sha256].startswith(f"{name}/{split}.")


@pytest.mark.parametrize("split", ["train", "test"])
def test_the_sample_is_fully_labelled(split):
    sentences = list(conllu.read(sample(split)))
    assert "model-labelled" in str(sentences[0]).partition("\n")[0]
    for sentence in sentences:
        assert all(sentence.labels(name) for name in ("upos", "xpos", "deprel"))
        heads = [int(head) for head in sentence.labels("head")]
        assert heads.count(0) == 1
        ancestors = heads
        for _ in heads:
            ancestors = [word and heads[word - 1] for word in ancestors]
        assert not any(ancestors)
        tags = sentence.column("misc")
        for before, tag in zip(["_", *tags], tags, strict=False):
            assert tag == "_" or (tag[:6] in ("NER=B-", "NER=I-") and tag[6:] in ("PER", "LOC", "ORG"))
            assert not tag.startswith("NER=I-") or before[6:] == tag[6:]


def test_the_sample_splits_share_no_sentence():
    train, test = ({tuple(s.words) for s in conllu.read(sample(split))} for split in ("train", "test"))
    assert not train & test
