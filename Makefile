# The namespace of the registry types: ORG=Acme gives Acme::ECS::*.
ORG ?= Org
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PYTHON ?= python3
FUZZTIME ?= 20000x

# The EC2 SDK takes minutes to compile for each set of build flags, so there are two: these, and the race detector's.
export GOFLAGS := $(GOFLAGS) -trimpath -buildvcs=false
export CGO_ENABLED := 0
RACE := env CGO_ENABLED=1 GOFLAGS=-buildvcs=false go test -race -vet=off -timeout 30m
# lambda.norpc leaves out net/rpc, whose reflection keeps every method of every SDK client in the binary.
LINK := -tags lambda.norpc -ldflags '-s -w -X cfn-ecs-capacity/internal/version.Version=$(VERSION)'

VENV := $(CURDIR)/.tools/venv
GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
PYTHON_TOOLS := .tools/venv/installed
WITH_TOOLS := env PATH="$(VENV)/bin:$$PATH" ECSCAP_PYTHON="$(VENV)/bin/python"
WITH_MOTO := $(WITH_TOOLS) go run ./internal/cmd/withmoto
CHOICES := -org '$(ORG)' $(if $(filter 1,$(YES)),-yes)
RELEASE := $(WITH_TOOLS) go run ./internal/cmd/release $(CHOICES)

.DEFAULT_GOAL := help
.PHONY: help build demo test lint unit simulations fuzz contract install-test faults defects bench dist submit uninstall docs docs-check \
	tools compile clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

build: ## Build the three Lambda functions (linux/amd64) and ecscap into bin/
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/registry/bootstrap ./cmd/registry
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/custom/bootstrap ./cmd/custom
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/steward/bootstrap ./cmd/steward
	go build $(LINK) -o bin/ecscap ./cmd/ecscap

demo: ## Show native types and these types on a simulated account (needs only Go)
	@go run ./cmd/ecscap demo

# The contract suites mostly wait, so the other checks run beside them.
test: ## Run every check; installs its pinned tools into .tools/
	@$(MAKE) --no-print-directory -j8 $(if $(filter output-sync,$(.FEATURES)),--output-sync=target) \
		contract unit simulations lint docs-check install-test fuzz
	@echo "All checks passed."

lint: compile $(GOLANGCI) $(PYTHON_TOOLS) ## Lint the Go, the Python and the templates
	$(GOLANGCI) run
	$(WITH_TOOLS) ruff check --no-cache --extend-select ANN,B,I,UP $(PYTHON_FILES)
	$(WITH_TOOLS) ruff format --no-cache --check $(PYTHON_FILES)
	$(WITH_TOOLS) mypy --strict --ignore-missing-imports --cache-dir .tools/mypy $(PYTHON_FILES)
	go run ./internal/cmd/release schemas
	$(WITH_TOOLS) cfn-lint --registry-schemas _build/schemas --template $(TEMPLATES)

PYTHON_FILES = $(shell find contract-tests internal -name '*.py')
TEMPLATES = template.yml internal/release/artifacts.yml contract-tests/prerequisites.yml $(wildcard examples/*.y*ml)

# These play whole scenarios, which is too slow under the race detector: there they run only their short form.
SIMULATIONS := $(patsubst %,./internal/sim/%/...,scenario faults history bench)

unit: $(PYTHON_TOOLS) ## Run the Go tests with the race detector, and the ledger's against moto too
	$(WITH_MOTO) $(RACE) $$(go list ./... | grep -vxF "$$(go list $(SIMULATIONS))")
	$(RACE) -short $(SIMULATIONS)

simulations: compile ## Run the scenarios and a slice of the fault runs, in full and without the race detector
	go test -vet=off -timeout 30m $(SIMULATIONS)

# go test -fuzz would compile all imports once more, the SDK too. Here only the package under test guides the fuzzer.
fuzz: compile ## Fuzz each decoder, from its seeds, for FUZZTIME
	@grep -rEo '^func Fuzz[A-Za-z0-9_]+' --include '*_test.go' handlers internal | while IFS=': ' read -r file _ name; do \
		package=$$(dirname $$file); out="$(CURDIR)/_build/fuzz/$$package"; \
		echo "fuzzing $$package $$name"; \
		go test -c -vet=off -gcflags=-d=libfuzzer -o "$$out/test" ./$$package && (cd $$package && "$$out/test" \
			-test.run '^$$' -test.fuzz "^$$name$$" -test.fuzztime $(FUZZTIME) -test.fuzzcachedir "$$out/corpus") || exit 1; \
	done

# The suites run the function on this machine, so any other platform needs a build of its own.
ON_LAMBDA_PLATFORM = $(filter linux-amd64,$(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH))
FUNCTION = $(if $(ON_LAMBDA_PLATFORM),bin/registry/bootstrap,_build/host/bootstrap)

contract: compile build $(PYTHON_TOOLS) ## Run cfn validate and cfn test; ONLY=name picks suites, LIVE=1 uses your AWS account
	$(if $(ON_LAMBDA_PLATFORM),,go build $(LINK) -o $(FUNCTION) ./cmd/registry)
	$(WITH_TOOLS) go run ./internal/sim/cmd/contract $(CHOICES) -function $(FUNCTION) -only '$(ONLY)' $(if $(filter 1,$(LIVE)),-live)

install-test: compile $(PYTHON_TOOLS) ## Run make dist, submit and uninstall against a loopback endpoint
	$(WITH_MOTO) go test -tags install -count 1 -timeout 30m ./internal/release

faults: ## Run the scenarios under faults, and random histories; ARGS='-runs 0' leaves out only the repeats
	@go run ./internal/sim/cmd/faults $(ARGS)

defects: ## Show that the fault runs catch deliberate defects
	@go run ./internal/sim/cmd/faults -defects all

bench: ## Measure time, API calls, memory and cold start; writes _build/bench.json; ARGS=--profile shows each phase
	go build $(LINK) -o _build/bench/registry ./cmd/registry
	go build $(LINK) -o _build/bench/empty ./internal/sim/cmd/bench/empty
	@go run ./internal/sim/cmd/bench --function _build/bench/registry --empty _build/bench/empty $(ARGS)

dist: build $(PYTHON_TOOLS) ## Package everything into dist/
	$(RELEASE) dist '$(VERSION)'

submit: build $(PYTHON_TOOLS) ## Install or upgrade in your AWS account; PARAMETERS='Key=Value ...' go to template.yml
	@set -f; $(RELEASE) submit $(PARAMETERS)

uninstall: $(PYTHON_TOOLS) ## Remove what make submit made, unless resources still use it
	@$(RELEASE) uninstall

docs: ## Regenerate the property tables and template.yml's policies from the schemas
	go run ./internal/cmd/gendocs
	go run ./internal/cmd/release policies

docs-check: compile
	go run ./internal/cmd/gendocs -check
	go run ./internal/cmd/release -check policies

tools: $(GOLANGCI) $(PYTHON_TOOLS)

clean: ## Remove what was built, but not the tools
	rm -rf bin dist _build

# Go commands that start together would each compile what they share.
compile:
	go build ./...
ifneq ($(filter contract,$(MAKECMDGOALS)),)
build: compile
endif

$(PYTHON_TOOLS): .ci/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The tools need Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .tools/venv
	.tools/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	touch $@

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
