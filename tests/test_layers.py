"""The Cython modules keep to the layers that import-linter checks the Python ones against."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_cython_imports_point_one_way():
    layers = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {name: place for place, layer in enumerate(layers) for name in layer.split(" | ")}
    imports = {
        (path.relative_to(ROOT).parts[1], imported)
        for path in ROOT.glob("l2s/**/*.p[xy][dx]")
        for imported in re.findall(r"^\s*(?:from|c?import) l2s(?:\.| import )(\w+)", path.read_text(), re.MULTILINE)
    }
    assert ("graph", "search") in imports
    assert [(part, other) for part, other in imports if part != other and depth[other] <= depth[part]] == []
