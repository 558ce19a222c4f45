# Packages are built for, and pushed to, REGISTRY: a host and a path below it.
REGISTRY ?= registry.example.com/provider-cloudstack
VERSION ?= v0.2.0

SEED ?= 0
ROUNDS ?= 10
RUNS ?= 1
E2E_TIMEOUT ?= 60m

SANDBOX_TOOLS := kubernetes etcd crossplane cluster-api crossplane-cli
NODE_TOOLS := node-system node-kubernetes node-add-ons
# CI would not keep to its time with these end-to-end tests, so test-long has them. CloudStack's own server gets the first group.
VARIANT_TESTS := TestAClusterThatDoesNotAnswerLosesItsRulesAndKeepsItsVolumes TestCallCounts TestClusterClass TestDeletionRoutes \
	TestEveryOptionalField TestIgnitionAcrossZones TestOldestRelease TestProtectedAndPausedCluster TestSafeDefaults \
	TestVerify TestVolumesOfANamespaceThatIsDeleted
SLOWEST_TESTS := TestAdopt TestCAPCTemplates TestCertificatesAreRenewed TestChaos TestDisasters TestLifecycle$$/capc.* \
	TestRestoreAcrossASleep TestRollout
LONG_TESTS := $(subst $$ ^,$$|^,$(patsubst %,^%$$,$(VARIANT_TESTS) $(SLOWEST_TESTS)))
INSTALL := cluster/tools/install.sh

# Tests, the sandbox and the packages compile with the same settings, so Go's cache serves them all.
# Leaving out debug data shortens compiling and linking. internal/packaging/tools explains the tag.
TAG := grpcnotrace
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false -ldflags=-w -tags=$(TAG))

.DEFAULT_GOAL := help
.PHONY: help demo demo-real shell-real sandbox sandbox-down test test-fast test-race test-unit test-e2e test-long test-cloudstack test-real test-real-short test-tools real-host real-tools soak bench bench-fleet bench-services bench-claims lint generate check-generated plugin package publish tools

help: ## List these targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: tools ## Start the sandbox and create a cluster in it.
	@echo 'Compiling the sandbox'
	@GOGC=400 go build -buildvcs=false -o bin/ ./cmd/sandbox
	@bin/sandbox demo --extras=false

demo-real: real-tools ## The same with real nodes, which run Pods. Needs root.
	@go run ./cmd/sandbox demo --extras=false --real

shell-real: ## Open a shell inside the sandbox of real nodes.
	@go run ./cmd/sandbox shell --real

sandbox: tools ## Start a local control plane with the packages installed.
	@go run ./cmd/sandbox up

sandbox-down: ## Stop the sandbox.
	@go run ./cmd/sandbox down
	@[ ! -d .sandbox-real ] || go run ./cmd/sandbox down --real

test: test-unit test-e2e ## Run all tests but the long ones and those with real nodes.

test-fast test-race: export CGO_ENABLED := 1

# Tests reach outside programs only through the packages that are named here.
test-fast: ## Run the tests that need no outside program, with the race detector.
	go test -race $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.TestImports}} {{.XTestImports}}{{end}}' ./internal/... | \
		grep -Ev 'internal/(test/apitest|test/bench|test/sandbox|packaging/tools)' | cut -d' ' -f1)

test-race: tools ## Run the life cycle's tests against a real API server, with the race detector.
	go test -race -timeout 20m ./internal/controller/managed

test-unit: test-tools ## Run all but the end-to-end tests. TAGS=interop adds those that need the cs client.
	go test -timeout 20m -tags '$(TAG),$(TAGS)' $$(go list ./... | grep -v /internal/test/e2e)

test-e2e: test-tools ## Run the end-to-end tests but the long ones. RUN selects any by name.
	go test -timeout $(E2E_TIMEOUT) -count=1 -v $(if $(RUN),-run '$(RUN)',-skip '$(LONG_TESTS)') ./internal/test/e2e/...

test-long: test-tools ## Run the end-to-end tests that test-e2e leaves out.
	go test -timeout 90m -count=1 -v -run '$(LONG_TESTS)' ./internal/test/e2e/...

test-cloudstack: ## Run test-e2e on CloudStack's own server, at CLOUDSTACK_URL. RUN selects any by name.
	@[ -n "$$CLOUDSTACK_URL" ] || { echo 'Set CLOUDSTACK_URL, CLOUDSTACK_ADMIN_KEY and CLOUDSTACK_ADMIN_SECRET. See docs/sandbox.md.'; exit 1; }
	@$(MAKE) --no-print-directory test-e2e E2E_TIMEOUT=150m VARIANT_TESTS=

test-real: real-tools ## Run the tests with real nodes. Needs root. RUN selects some by name.
	@$(INSTALL) node-kubernetes-previous helm
	go test -timeout 90m -count=1 -v -tags $(TAG),real -run '$(or $(RUN),^TestReal)' ./internal/test/e2e

test-real-short: real-tools ## Run those with one control-plane node and one worker at most.
	go test -timeout 20m -count=1 -v -tags $(TAG),real -short -run '$(or $(RUN),^TestReal)' ./internal/test/e2e

soak: tools ## Run the random test at length. SEED repeats a run; ROUNDS sets its length.
	go test -timeout 0 -count=1 -v -run TestChaos/soak ./internal/test/e2e -args -soak.seed=$(SEED) -soak.rounds=$(ROUNDS)

# The sandbox's usual limit would make the API server collect garbage more often in the later runs.
bench bench-fleet bench-services bench-claims: export GOMEMLIMIT := 10GiB

bench: tools ## Compare 1 and 100 machines with the floor. RUNS repeats each.
	go run ./cmd/bench --runs $(RUNS)

bench-fleet: tools ## Measure 1,000 machines in 20 clusters, and 20 isolated networks.
	go run ./cmd/bench --clusters 20 --machines 50
	go run ./cmd/bench --clusters 20 --machines 1 --isolated --floor=false

bench-services: tools ## Measure 50 clusters with 5 Services of type LoadBalancer each.
	go run ./cmd/bench --clusters 50 --machines 2 --services 5

bench-claims: tools ## Measure 50 idle claims with maintenance windows and hibernation schedules.
	go run ./cmd/bench --clusters 50 --claims --idle 3m

# The linter's cache holds paths, so another clone would be shown findings in files that it does not have.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: ## Run go vet and golangci-lint.
	@$(INSTALL) lint
	go vet -tags $(TAG),interop,real ./...
	.tools/bin/golangci-lint run --build-tags $(TAG),interop,real ./...

generate: ## Rewrite the generated files from the Go types.
	go run ./cmd/generate

check-generated: ## Fail if a generated file or go.mod is stale.
	@before=$$(git ls-files -coz --exclude-standard | xargs -0 cksum 2>/dev/null); \
	go run ./cmd/generate && go mod tidy || exit 1; \
	if [ "$$before" != "$$(git ls-files -coz --exclude-standard | xargs -0 cksum 2>/dev/null)" ]; then \
		git status --short; echo 'These files were stale. Commit what make generate and go mod tidy wrote.'; exit 1; \
	fi

plugin: ## Build the kubectl plugin into bin/.
	go build -buildvcs=false -o bin/ ./cmd/kubectl-cloudstack

package: ## Build the packages, with their runtime images, into dist/.
	@$(INSTALL) crossplane-cli
	go run ./cmd/package build --registry $(REGISTRY) --version $(VERSION) --output dist

publish: package ## Build the packages and push them to REGISTRY.
	go run ./cmd/package push --registry $(REGISTRY) --version $(VERSION) --output dist

tools: ## Build the outside programs that the sandbox runs.
	@$(INSTALL) $(SANDBOX_TOOLS)

test-tools: tools
	@$(INSTALL) argocd promtool

real-host:
	@cluster/tools/real-host.sh

# Nothing can be downloaded from inside the sandbox of real nodes.
real-tools: real-host tools
	@$(INSTALL) $(NODE_TOOLS)
	@go mod download
