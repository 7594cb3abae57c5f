# The namespace of the registry types: ORG=Acme gives Acme::ECS::*.
ORG ?= Org
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# What make dist builds ecscap for.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PYTHON ?= python3
FUZZTIME ?= 20000x

# The EC2 SDK takes minutes to compile for each set of build flags, so there are two: these, and the race detector's.
# Nothing here links debug information, so none is compiled.
NO_DWARF := -gcflags=all=-dwarf=false
export GOFLAGS := $(GOFLAGS) -trimpath -buildvcs=false $(NO_DWARF)
export CGO_ENABLED := 0
# The race detector's tests and most of the linter's analysers take longer to optimise than to run.
unoptimised = $(foreach pattern,$(1),'-gcflags=$(pattern)/...=-N -l -dwarf=false')
# The SDK's schemas are tables that never change, and too large to compile unoptimised.
SDK_TABLES := '-gcflags=github.com/aws/aws-sdk-go-v2/service/.../schemas=-race=false -dwarf=false'
RACE := nice env CGO_ENABLED=1 GOFLAGS=-buildvcs=false go test $(NO_DWARF) $(call unoptimised,github.com cfn-ecs-capacity) $(SDK_TABLES) -race -vet=off -timeout 30m
# lambda.norpc leaves out net/rpc, whose reflection keeps every method of every SDK client in the binary.
LINK := -tags lambda.norpc -ldflags '-s -w -X cfn-ecs-capacity/internal/version.Version=$(VERSION)'

VENV := $(CURDIR)/.tools/venv
GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
PYTHON_TOOLS := .tools/venv/installed
CDK_TOOLS := cdk/node_modules/.package-lock.json
CDK_PYTHON_TOOLS := .tools/cdk-venv/installed
CDK_PYTHON := $(CURDIR)/.tools/cdk-venv/bin/python
CDK_LIBRARY := cdk/.jsii
# Python must keep its bytecode: without it every start of cfn takes five times as long.
WITH_TOOLS := env PATH="$(VENV)/bin:$$PATH" PYTHONDONTWRITEBYTECODE= ECSCAP_PYTHON="$(VENV)/bin/python"
WITH_MOTO := $(WITH_TOOLS) go run ./internal/tools/withmoto
CHOICES := -org '$(ORG)' $(if $(filter 1,$(YES)),-yes)
INSTALLER := $(WITH_TOOLS) go run ./internal/tools/installer $(CHOICES) -version '$(VERSION)'

# The compiler, the linter and the simulations make much garbage and keep little. Not for bench, which measures memory.
quick test lint unit simulations: export GOGC ?= 400
quick test lint unit simulations: export GOMEMLIMIT ?= 3GiB

.DEFAULT_GOAL := help
.PHONY: help build demo quick test lint unit simulations fuzz contract install-test faults defects bench dist submit uninstall docs docs-check \
	tools compile compile-tests clean cdk-test cdk-classes cdk-packages

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile

build: ## Build the three Lambda functions (linux/amd64) and ecscap into bin/
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/registry/bootstrap ./cmd/registry
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/custom/bootstrap ./cmd/custom
	GOOS=linux GOARCH=amd64 go build $(LINK) -o bin/steward/bootstrap ./cmd/steward
	go build $(LINK) -o bin/ecscap ./cmd/ecscap

demo: ## Show native types and these types on a simulated account (needs only Go)
	@go run ./cmd/ecscap demo

quick: ## Run the unit and property tests and a few scenarios, in under a minute; needs only Go
	go test -short -vet=off -count 1 $$(go list ./... | grep -vE '/simtest/(faults|history|bench)$$')

# The contract suites mostly wait, so they must start early. The checks that only compute run beside them, under nice.
test: ## Run every check; installs its pinned tools into .tools/
	@$(MAKE) --no-print-directory -j8 $(if $(filter output-sync,$(.FEATURES)),--output-sync=target) \
		contract unit simulations lint docs-check install-test fuzz cdk-test
	@echo "All checks passed."

lint: compile-tests $(GOLANGCI) $(PYTHON_TOOLS) ## Lint the Go, the Python and the templates
	GOMEMLIMIT=6GiB nice $(GOLANGCI) run
	$(WITH_TOOLS) ruff check --no-cache --extend-select ANN,B,I,UP $(PYTHON_FILES)
	$(WITH_TOOLS) ruff format --no-cache --check $(PYTHON_FILES)
	$(WITH_TOOLS) mypy --strict --ignore-missing-imports --cache-dir .tools/mypy $(PYTHON_FILES)
	go run ./internal/tools/installer schemas
	$(WITH_TOOLS) cfn-lint --registry-schemas _build/schemas --template $(TEMPLATES)

PYTHON_FILES = $(shell find contract-tests internal -name '*.py')
TEMPLATES = template.yml internal/install/artifacts.yml contract-tests/prerequisites.yml $(wildcard examples/*.y*ml)

# These play whole scenarios.
SIMULATIONS := $(patsubst %,./internal/simtest/%/...,scenario faults history bench)
# The files that start goroutines or servers. A simulation's processes (Loop.Go) take turns, so they cannot race.
STARTS := '^\s*go [a-z]|\.Go\(|\.Listen\(|httptest\.NewServer'
CONCURRENT = $(shell grep -rE $(STARTS) --include '*.go' ./cmd ./handlers ./internal | grep -viE 'loop\.Go\b' | cut -d : -f 1)
# The race detector runs the tests in those files, and all tests of a package whose own code is among them.
RACING = $(filter %_test.go,$(CONCURRENT)) $(wildcard $(addsuffix *_test.go,$(dir $(filter-out %_test.go,$(CONCURRENT)))))

unit: compile-tests $(PYTHON_TOOLS) ## Run the Go tests, the ledger's against moto too, and those with goroutines under the race detector
	$(WITH_MOTO) nice go test -vet=off -timeout 30m $$(go list ./... | grep -vxF "$$(go list $(SIMULATIONS))")
	$(RACE) -short -run "^($$(sed -nE 's/^func (Test[A-Za-z0-9_]+).*/\1/p' $(sort $(RACING)) | paste -sd '|' -))$$" $(sort $(dir $(RACING)))

simulations: compile-tests ## Run the scenarios and a slice of the fault runs, in full and without the race detector
	nice go test -vet=off -timeout 30m $(SIMULATIONS)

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
	$(WITH_TOOLS) go run ./internal/tools/contract $(CHOICES) -function $(FUNCTION) -only '$(ONLY)' $(if $(filter 1,$(LIVE)),-live)

install-test: compile build $(PYTHON_TOOLS) cdk-packages ## Run make dist, then install, upgrade and uninstall both ways against a loopback endpoint
	ECSCAP_VERSION='$(VERSION)' $(WITH_MOTO) go test -vet=off -tags install -count 1 -timeout 30m ./internal/tools/install

cdk-test: build cdk-packages ## Lint the CDK library, run its apps through ecscap, and install its packages
	cd cdk && node scripts/generate.js --check
	cd cdk && nice node_modules/.bin/eslint --max-warnings 0
	cd cdk && ECSCAP="$(CURDIR)/bin/ecscap" CDK_PYTHON="$(CDK_PYTHON)" PIP="$(VENV)/bin/pip" PYTHONDONTWRITEBYTECODE= \
		nice node --test --test-reporter spec test/*.test.js

cdk-classes: $(CDK_TOOLS) ## Regenerate the CDK library's low-level classes from the schemas
	node cdk/scripts/generate.js

cdk-packages: $(CDK_LIBRARY) $(CDK_PYTHON_TOOLS)
	nice node cdk/scripts/pack.js "$(CDK_PYTHON)" '$(VERSION)'

faults: ## Run the scenarios under faults, and random histories; ARGS='-runs 0' leaves out only the repeats
	@go run ./internal/tools/faults $(ARGS)

defects: ## Show that the fault runs catch deliberate defects
	@go run ./internal/tools/faults -defects all

bench: ## Measure time, API calls, memory and cold start; writes _build/bench.json and the figures of the manual; ARGS=--help
	go build $(LINK) -o _build/bench/registry ./cmd/registry
	go build $(LINK) -o _build/bench/empty ./internal/tools/bench/empty
	@go run ./internal/tools/bench --function _build/bench/registry --empty _build/bench/empty --pages docs/performance.md,README.md $(ARGS)

dist: build $(PYTHON_TOOLS) cdk-packages ## Package everything into dist/: the release archive, and ecscap for PLATFORMS
	for platform in $(filter-out $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH),$(PLATFORMS)); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build $(LINK) -o bin/$$platform/ecscap ./cmd/ecscap || exit 1; \
	done
	$(INSTALLER) dist $(PLATFORMS)

submit: build $(PYTHON_TOOLS) ## Install or upgrade in your AWS account; PARAMETERS='Key=Value ...' go to template.yml; YES=1 does not ask
	@set -f; $(INSTALLER) submit $(PARAMETERS)

uninstall: ## Remove the installation from your AWS account, unless resources still use it; YES=1 does not ask
	@$(INSTALLER) uninstall

docs: ## Regenerate the property tables and template.yml's policies from the schemas
	go run ./internal/tools/gendocs
	go run ./internal/tools/installer policies

docs-check: compile
	go run ./internal/tools/gendocs -check
	go run ./internal/tools/installer -check policies

tools: $(GOLANGCI) $(PYTHON_TOOLS) $(CDK_TOOLS) $(CDK_PYTHON_TOOLS)

clean: ## Remove what was built, but not the tools
	rm -rf bin dist _build cdk/lib $(CDK_LIBRARY) cdk/tsconfig.*

# Go commands that start together would each compile what they share.
compile:
	go list -export ./... >/dev/null
compile-tests: compile
	go list -export -test ./... >/dev/null
ifneq ($(filter contract,$(MAKECMDGOALS)),)
build: compile
endif

$(PYTHON_TOOLS): .ci/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The tools need Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .tools/venv
	.tools/venv/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	touch $@

$(CDK_PYTHON_TOOLS): .ci/requirements-cdk.txt | $(PYTHON_TOOLS)
	$(PYTHON) -m venv --clear --without-pip $(@D)
	.tools/venv/bin/pip --python $(@D) install --quiet --disable-pip-version-check --no-compile -r $<
	touch $@

$(CDK_TOOLS): cdk/package-lock.json
	@command -v npm >/dev/null || { echo "The CDK library needs Node.js 20.16 or later, with npm." >&2; exit 1; }
	cd cdk && nice npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# The folders are prerequisites too, so that a deleted file leaves the library.
$(CDK_LIBRARY): $(CDK_TOOLS) cdk/package.json cdk/README.md $(wildcard cdk/src cdk/src/* cdk/src/*/*)
	rm -rf $@ cdk/lib cdk/tsconfig.*
	cd cdk && nice node_modules/.bin/jsii --fail-on-warnings --silence-warnings reserved-word --no-fix-peer-dependencies || { rm -f .jsii; exit 1; }

$(GOLANGCI): | compile
	GOBIN="$(CURDIR)/$(@D)" nice go install $(call unoptimised,github.com) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
