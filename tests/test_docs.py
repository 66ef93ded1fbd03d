"""Every Python block in the docs runs, and every link leads somewhere."""

import doctest
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_code_blocks_run(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
    for extra in re.findall(r"^(?:import|from) (sklearn|spacy|torch)\b", script.read_text(), re.MULTILINE):
        pytest.importorskip(extra)
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "module", ["algorithms.base", "composing.composition", "extra.enrichment", "graph.graph", "model.model", "task"]
)
def test_docstring_examples(module):
    failed, tried = doctest.testmod(importlib.import_module(f"l2s.{module}"))
    assert failed == 0 < tried
