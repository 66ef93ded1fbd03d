PYTHON ?= python3
BIN := .venv/bin
NATIVE := setup.py $(wildcard csrc/* l2s/*.pyx l2s/*.pxd l2s/*/*.pyx l2s/*/*.pxd l2s/tasks/*.py)
BENCHMARKS := tagging entities parsing relations search active curves embedding vw_files scaling encoders neural \
	interfaces extremes

.PHONY: build demo test extras test-extras lint bench clean

build: .venv/built

demo: build
	$(BIN)/l2s demo

test: build
	$(BIN)/pytest -q

# The libraries that l2s integrates with. PyTorch comes first, so that nothing else picks another build of it.
extras: .venv/extras

test-extras: build extras
	$(BIN)/pytest -q $(patsubst %,tests/test_%.py,docs encoders sklearn spacy torch vw workers)

lint: build extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(wildcard l2s/*.pyx l2s/*.pxd l2s/*/*.pyx l2s/*/*.pxd)
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml --concise --allowlist .ci/stubtest-allowlist \
		$(subst /,.,$(basename $(wildcard l2s/*.pyx l2s/*/*.pyx)))

bench: build extras
	$(BIN)/pip install -q 'learning-to-search[bench]'
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf .venv build *.egg-info
	find l2s -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/built

.venv/extras: .venv/installed
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q 'learning-to-search[ci]'
	touch $@

.venv/built: .venv/installed $(NATIVE)
	$(BIN)/python setup.py -q build_ext --inplace
	touch $@
