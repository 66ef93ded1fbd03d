import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("l2s", derandomize=True, deadline=None)
settings.load_profile("l2s")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which L2S_DATA names."""
    folder = os.environ.get("L2S_DATA")
    if not folder:
        pytest.skip("set L2S_DATA to the folder of corpora")
    return Path(folder)
