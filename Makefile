PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo test test-slow test-stack bench bench-quality lint constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[stack]' --group dev
	touch $@

demo: install
	$(BIN)/lookalike demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not slow"

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

test-stack: install .stack/installed
	$(BIN)/pytest tests/stack

# ZenML's server needs an older FastAPI than we do, so it has an environment of its own.
.stack/installed: tests/stack/constraints.txt | install
	micromamba create --yes --quiet --prefix $(CURDIR)/.stack/programs --channel conda-forge \
		seaweedfs=4.18 docker-compose=5 nodejs=26
	PATH="$(CURDIR)/.stack/programs/bin:$$PATH" npm install --silent --prefix .stack dockerfile-utils@0.16
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .stack/zenml
	$(BIN)/uv pip install --quiet --python .stack/zenml/bin/python --compile-bytecode \
		--constraint tests/stack/constraints.txt 'zenml[server,connectors-kubernetes]'
	touch $@

# The rival's environment takes 6 GB, and AUTOGLUON=1 adds another as large.
BENCH = --data $(or $(DATA),$(error Give DATA=FOLDER: see docs/benchmarks.md)) --rival .rival/bin/python

bench: install .rival/installed $(if $(AUTOGLUON),.autogluon/installed)
	$(BIN)/python -m benchmarks.alternatives $(BENCH) \
		$(if $(AUTOGLUON),--autogluon .autogluon/bin/python) $(OPTIONS)

bench-quality: install .rival/installed
	$(BIN)/python -m benchmarks.search $(BENCH)
	$(BIN)/python -m benchmarks.shoppers $(BENCH)

.rival/installed: benchmarks/baselines/siglip-requirements.txt | install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .rival
	$(BIN)/uv pip install --quiet --python .rival/bin/python --compile-bytecode --requirements $<
	touch $@

# AutoGluon's dependencies have no builds for our Python.
.autogluon/installed: | install
	$(BIN)/uv venv --quiet --clear --python 3.11 .autogluon
	$(BIN)/uv pip install --quiet --python .autogluon/bin/python --compile-bytecode \
		autogluon.multimodal==1.6.3
	touch $@

SECRETS := AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY LOOKALIKE_API_KEY MLFLOW_DATABASE_PASSWORD \
	MLFLOW_SIGNING_KEY MLFLOW_TRACKING_PASSWORD ZENML_DATABASE_PASSWORD ZENML_ENCRYPTION_KEY \
	ZENML_PASSWORD ZENML_SIGNING_KEY

infra/.env:
	umask 077 && $(PYTHON) -c 'import secrets, sys; [print(f"{name}={secrets.token_hex(20)}") \
		for name in sys.argv[1:]]; print("MLFLOW_TRACKING_USERNAME=admin")' $(SECRETS) > $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins again after a change to pyproject.toml; pins that still fit are kept.
constraints:
	echo uv | $(BIN)/uv pip compile --quiet --python $(BIN)/python pyproject.toml - --extra stack --group dev \
		--no-header --no-annotate --output-file constraints.txt
	grep '^zenml==' constraints.txt | sed 's/==/[server,connectors-kubernetes]==/' | $(BIN)/uv pip compile --quiet \
		--python $(BIN)/python - --no-header --no-annotate --output-file tests/stack/constraints.txt
