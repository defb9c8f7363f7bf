# RACE=1 turns the race detector on everywhere. It costs five times the CPU, and a second
# build of every dependency. So CI turns it on only for these, which need no database.
RACED = ./canary/endpoint ./canary/marker ./internal/base/credential ./internal/base/wait
# SQLite is translated C with its own locking. Instrumenting it finds nothing of
# ours, and makes the tests several times slower. Exempt no package that uses generics:
# the linker may pick its uninstrumented copies of sync's code, and report false races.
RACE_FLAGS = -race '-gcflags=modernc.org/sqlite/lib=-race=false -d=checkptr=0'
# Many tests mostly wait, so more packages run at once than a small machine has cores.
# Vetting is left to make lint: here it would go through every dependency a second time.
TEST = go test -vet=off -timeout 15m
# Packages start in the order given, and the slowest must not start last.
PACKAGES = ./internal/app/round ./test/faults ./cmd/crosstalk ./test/guides ./web ./...

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

SHELL = bash
.SHELLFLAGS = -eu -o pipefail -c
.PHONY: build test test-raced test-plain lint apidiff check-lab dist test-real test-sdks test-faults test-simulation test-wild bench bench-detect lab

build:
	CGO_ENABLED=0 go build -o crosstalk ./cmd/crosstalk

test:
ifeq ($(CI),true)
	$(MAKE) --jobs 2 --keep-going test-raced test-plain
else
	$(TEST) -p 4 $(if $(filter 1,$(RACE)),$(RACE_FLAGS)) $(PACKAGES)
endif

# In CI a skipped test is a failure, which go test has no flag for.
test-raced:
	$(TEST) -p 1 $(RACE_FLAGS) -json $(RACED) | go run ./scripts/tally

test-plain:
	$(TEST) -p 4 -json $$(go list $(PACKAGES) | grep -vxF "$$(go list $(RACED))") | go run ./scripts/tally

lint:
	golangci-lint run ./...
	go vet -tags real,faults,bench,wild ./...
	gofmt -d internal/testkit/conformance/sdk | { ! grep .; }

apidiff:
	scripts/apidiff.sh test/release/testdata/api.zip

check-lab:
	$(MAKE) -C lab check

dist:
	scripts/dist.sh $(VERSION) $(PLATFORMS)

test-real:
	go test -tags real -timeout 120m -v ./test/real/

# Runs the vendors' SDKs, and rewrites the recordings that make test reads.
test-sdks:
	go -C internal/testkit/conformance/sdk test -count=1 -vet=all ./...

test-faults:
	go test -tags faults -timeout 60m -v ./test/faults/

SEED ?= 1
SEEDS ?= 200
EVENTS ?= 16
test-simulation:
	go test -count=1 -timeout 120m -v -run TestStories ./test/simulation/ -seed $(SEED) -seeds $(SEEDS) -events $(EVENTS)

test-wild:
	go test -tags wild -timeout 120m -v ./test/wild/

bench:
	go run ./bench/speed

bench-detect:
	go run ./bench/detect

lab:
	$(MAKE) -C lab experiments
