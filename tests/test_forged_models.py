"""Files with a checksum that matches, and content that l2s would not have written."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import l2s


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("ner", b'"follows"', b'"other"'),
        ("ner", b'"B-LOC"', b'"LOC"'),
        ("parse", b'"numbers"', b'"other"'),
        ("parse", b'"tagger",', b'"tagger",1],["other",'),
        ("relations", b'["setup",', b'["setup",[]],["passes",'),
        pytest.param("pos", b'"notes",', b'"notes",' + b"[" * 10**5 + b"]" * 10**5 + b'],["more",', id="nested"),
    ],
)
def test_it_is_refused(name, old, new, tmp_path):
    arrays = safetensors.numpy.load_file(Path(__file__).parent / "models" / f"v1-{name}.l2s")
    arrays["json"] = np.frombuffer(arrays["json"].tobytes().replace(old, new), np.uint8)
    content = safetensors.numpy.save(arrays, {"l2s": "2 " + "0" * 64})
    (tmp_path / "m").write_bytes(content.replace(b"0" * 64, hashlib.sha256(content).hexdigest().encode(), 1))
    with pytest.raises(l2s.ModelFileError, match="not written by l2s"):
        l2s.load(tmp_path / "m")
