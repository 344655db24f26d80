PYTHON ?= python3
VENV ?= .venv
BIN = $(abspath $(VENV))/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
PARALLEL = --numprocesses logical --maxprocesses 8

.PHONY: lab test tours binder agents colab lint bench bundle docs lessons pictures

lab: $(VENV)/.lab
	PATH="$(BIN):$$PATH" jupyter lab --allow-root \
		--LabApp.default_url=/lab/tree/notebooks/01-a-first-tree.ipynb $(ARGS)

test: $(VENV)/.dev $(if $(shell command -v npm),js/node_modules/.ready)
	PATH="$(BIN):$$PATH" pytest $(PARALLEL) -m "not agents and not tour and not binder" $(ARGS)

# The long visits in a browser: each lesson, a whole story, the dock, and the page's law.
tours: $(VENV)/.dev
	PATH="$(BIN):$$PATH" pytest $(PARALLEL) -m tour tests/browser $(ARGS)

# The course in Binder's own environment, from the teachers' link. It needs Linux and micromamba.
binder: $(VENV)/.dev $(VENV)/binder/.ready
	$(VENV)/binder/bin/pip install --quiet --root-user-action=ignore -r binder/requirements.txt
	BINDER_PREFIX="$(abspath $(VENV))/binder" $(BIN)/pytest -s -m binder tests/browser $(ARGS)

# Real agents with a scripted model, and the MCP conformance suite. It needs Linux and Node 22.
agents: $(VENV)/.dev $(VENV)/agents/.ready
	PATH="$(BIN):$(abspath $(VENV))/agents/node_modules/.bin:$$PATH" pytest -m agents tests/agents $(ARGS)

# The kernel's side again, beside the old IPython and ipywidgets that Colab pins.
colab: $(VENV)/colab/.ready
	PATH="$(abspath $(VENV))/colab/bin:$$PATH" pytest $(PARALLEL) -o addopts= -W ignore::DeprecationWarning \
		tests/notebook tests/page tests/workbench/test_controls.py tests/model/test_runs.py \
		tests/mcp/test_watch.py tests/whatif/test_on_a_page.py --deselect tests/page/test_law.py $(ARGS)

lint: $(VENV)/.dev js/node_modules/.ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd js && npm run --silent check

bench: $(VENV)/.bench js/node_modules/.ready
	$(BIN)/python -m benchmarks $(ARGS)

bundle: js/node_modules/.ready
	cd js && npm run --silent build

docs: $(VENV)/.dev
	$(BIN)/python -m tools.generate

lessons: $(VENV)/.dev
	PATH="$(BIN):$$PATH" python -m tools.lessons

pictures: $(VENV)/.dev
	PATH="$(BIN):$$PATH" python -m tools.pictures

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Use Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# Even an editable install copies the companion, so a new build of it needs a new install.
$(VENV)/.lab $(VENV)/.dev $(VENV)/.bench: pyproject.toml js/companion/built/package.json | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(PIP) --editable ".[$(subst .,,$(@F))]"
	@touch $@

$(VENV)/colab/.ready: pyproject.toml tests/colab-pins.txt | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check \
		--requirement tests/colab-pins.txt --editable ".[all]" hypothesis nbformat pandas psutil \
		pytest pytest-xdist
	@touch $@

$(VENV)/binder/.ready: binder/runtime.txt tools/binder.py | $(VENV)/.dev
	$(PIP) --no-deps jupyter-repo2docker
	$(BIN)/python -m tools.binder $(@D)
	@touch $@

$(VENV)/agents/.ready: | $(VENV)/pyvenv.cfg
	npm install --silent --prefix $(@D) @openai/codex@0.177 opencode-ai@1.19 \
		@google/gemini-cli@0.72 @modelcontextprotocol/conformance@0.1.16
	@touch $@

js/node_modules/.ready: js/package-lock.json
	cd js && npm ci --silent
	@touch $@
