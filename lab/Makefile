# See docs/lab.md. To use a Python that already has PyTorch: make experiments PYTHON=/path/to/python
PYTHON ?= python3
CHECK = .build/check/bin
LAB = .build/lab/bin

# The figures were measured on one thread.
export OMP_NUM_THREADS ?= 1

.PHONY: check experiments tables bridge

check: $(CHECK)/.installed bridge
	$(CHECK)/ruff check --config pyproject.toml . ../test/real ../test/wild
	$(CHECK)/ruff format --check --config pyproject.toml . ../test/real ../test/wild
	$(CHECK)/mypy
	$(CHECK)/pytest -q tests --ignore tests/model

# Measures everything again. An interrupted run carries on where it stopped, and the
# recorded figures are replaced only once all the new ones are in.
experiments: $(LAB)/.installed bridge
	go build -o .build/crosstalk ../cmd/crosstalk
	$(LAB)/python -m pytest -q tests/model
	$(LAB)/python -m kvlab.experiments --counts .build/counts.csv
	$(LAB)/python -m kvlab.answers --answers .build/answers.csv
	rm -f .build/checks.csv
	$(LAB)/python -m kvlab.checks --checks .build/checks.csv
	mv .build/counts.csv .build/answers.csv .build/checks.csv .
	$(MAKE) tables

tables:
	@$(PYTHON) -m kvlab.counts

bridge:
	go build -o .build/bridge ./bridge

$(CHECK)/.installed: requirements-check.txt
	$(PYTHON) -m venv .build/check
	$(CHECK)/python -m pip install -q -r $<
	touch $@

$(LAB)/.installed: requirements.txt
	$(PYTHON) -m venv --system-site-packages .build/lab
	$(LAB)/python -m pip install -q -r $<
	touch $@
