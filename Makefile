# Every target gets uv if it is missing, and `uv run` builds .venv.
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run
# One test process for each core, so more threads would only get in each other's way.
PYTEST := OPENBLAS_NUM_THREADS=1 $(RUN) pytest -n auto

.PHONY: demo test test-all lint lab lessons figures benchmark studies

demo: $(UV)
	$(RUN) bayescheck verify

test: $(UV)
	$(PYTEST)

# What `make test` leaves out: lessons, browser, wheel, gallery and the slowest samplers. Needs Chromium.
test-all: $(UV)
	$(PYTEST) -m slow

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

lab: $(UV)
	$(RUN) bayescheck lessons my-course
	$(RUN) jupyter lab my-course

lessons: $(UV)
	$(RUN) python notebooks/source/build.py

figures: $(UV)
	$(RUN) bayescheck figures figures

benchmark: $(UV)
	$(RUN) python benchmarks/speed.py

# planted_faults.py fails if any mutant agrees, so it comes last.
studies: $(UV)
	$(RUN) python benchmarks/accuracy.py
	$(RUN) python benchmarks/default_prior.py
	$(RUN) python benchmarks/interval_coverage.py
	$(RUN) --group studies python benchmarks/r_datasets.py
	$(RUN) python benchmarks/kernel_coverage.py
	$(RUN) python benchmarks/model_fit.py
	$(RUN) python benchmarks/searches.py
	$(RUN) python benchmarks/any_model.py
	$(RUN) python benchmarks/distribution_sweep.py
	$(RUN) python benchmarks/slips.py
	$(RUN) python benchmarks/grading.py
	$(RUN) python benchmarks/conjugate_package.py
	$(RUN) python benchmarks/claim_power.py
	$(RUN) python benchmarks/power.py
	$(RUN) python benchmarks/false_alarms.py
	$(RUN) python benchmarks/planted_faults.py

.tools/bin/uv:
	python3 -m pip install --quiet --target .tools uv
