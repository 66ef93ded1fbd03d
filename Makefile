PYTHON ?= python3
BIN := .venv/bin
NATIVE := setup.py $(wildcard csrc/* l2s/*.pyx l2s/*.pxd l2s/*/*.pyx l2s/*/*.pxd l2s/tasks/*.py)

.PHONY: build demo test lint bench clean

build: .venv/built

demo: build
	$(BIN)/l2s demo

test: build
	$(BIN)/pytest -q

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(wildcard l2s/*.pyx l2s/*.pxd l2s/*/*.pyx l2s/*/*.pxd)
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml --concise --allowlist .ci/stubtest-allowlist \
		$(subst /,.,$(basename $(wildcard l2s/*.pyx l2s/*/*.pyx)))

bench: build
	$(BIN)/pip install -q -e '.[bench]'
	for name in tagging entities parsing relations search active curves embedding vw_files scaling vw_files; do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf .venv build *.egg-info
	find l2s -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/built

.venv/built: .venv/installed $(NATIVE)
	$(BIN)/python setup.py -q build_ext --inplace
	touch $@
