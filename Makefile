PYTHON ?= python3
BIN := .venv/bin
CYTHON := $(shell find l2s -name '*.pyx' -o -name '*.pxd')
NATIVE := setup.py $(CYTHON) $(wildcard csrc/* l2s/tasks/*.py l2s/tasks/*/*.py)
BENCHMARKS := tagging entities shrinking moving parsing prose relations coreference applications search whole_outputs defaults rollins active curves embedding vw_files scaling encoders neural \
	interfaces extremes

# AddressSanitizer, with Cython's bounds checks. greenlet copies stacks about, so only the heap is watched.
ASAN_BUILD := L2S_CHECKED=1 LDFLAGS=-fsanitize=address CC=gcc \
	L2S_CFLAGS="-O0 -g1 -fsanitize=address --param=asan-stack=0 -fno-omit-frame-pointer"
ASAN_RUN = PYTHONPATH=$(CURDIR)/build/asan PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" $(abspath $(BIN))/python
ASAN_TESTS ?= $(patsubst %,--ignore tests/test_%.py,docs encoders examples spacy torch) -k "not dask"
FUZZ_TARGETS ?= conllu columns text conll04 chains lexicon vectors vw prose lines json csv slashed spacy treebank model
FUZZ_SECONDS ?= 60
ROUTES ?= sdist wheel git

.PHONY: build demo test extras test-extras lint asan-build asan fuzz test-install bench clean

# A second make, which sees that installing has just built everything.
build: .venv/installed
	@$(MAKE) --no-print-directory -s .venv/built

demo: build
	$(BIN)/l2s demo

test: build
	$(BIN)/pytest -q

# The libraries that l2s integrates with.
extras: .venv/extras

test-extras: build extras
	$(BIN)/pytest -q $(patsubst %,tests/test_%.py,docs encoders multilabel released_models sklearn spacy torch vw workers)

lint: build extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml --concise --allowlist .ci/stubtest-allowlist \
		$(subst /,.,$(basename $(filter %.pyx,$(CYTHON))))

asan-build: .venv/installed
	mkdir -p build/asan
	git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C build/asan
	cd build/asan && $(ASAN_BUILD) $(abspath $(BIN))/python setup.py -q build_ext --inplace

asan: asan-build
	cd build/asan && $(ASAN_RUN) -m pytest -q --capture=sys $(ASAN_TESTS)

# Under the sanitizer libFuzzer sees no coverage. So it searches without, and what it kept is then replayed.
fuzz: build asan-build
	$(BIN)/pip install -q atheris
	for name in $(FUZZ_TARGETS); do \
		mkdir -p build/fuzz/$$name && run="fuzz/run.py $$name build/fuzz/$$name -artifact_prefix=build/fuzz/$$name-" && \
		$(BIN)/python $$run -max_total_time=$(FUZZ_SECONDS) -timeout=20 && $(ASAN_RUN) $$run -runs=0 || exit; \
	done

test-install:
	.ci/install $(PYTHON) $(ROUTES)

bench: build extras
	$(BIN)/pip install -q 'learning-to-search[bench]'
	$(BIN)/python -m compileall -q l2s  # as an install does
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done

clean:
	rm -rf .venv build *.egg-info
	find l2s -name '*.so' -delete

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/built

.venv/extras: .venv/installed
	$(BIN)/pip install -q 'learning-to-search[ci]'
	touch $@

.venv/built: .venv/installed $(NATIVE)
	$(BIN)/python setup.py -q build_ext --inplace
	touch $@
