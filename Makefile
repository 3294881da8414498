TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/drover/bin
IMAGE ?= localhost/drover:dev
# Passed to `go test`, as in: make test-e2e TESTFLAGS='-run Bastion -v'
TESTFLAGS ?=
FUZZTIME ?= 30s

.DEFAULT_GOAL := help
.PHONY: help demo bench chaos fuzz test test-race test-all test-unit test-e2e lab-up lab-down build image manifests generate lint verify bin/lab

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-11s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: tools-lab bin/lab ## Start the lab and build a cluster in it
	@bin/lab demo

test: test-unit test-e2e ## Run the unit, API-server and end-to-end tests

test-unit: tools-test ## Run the tests that need no management cluster
	go test $(TESTFLAGS) $$(go list ./... | grep -v /test/e2e)

test-all: tools-test ## Run those, and the long ones: every flavor, and clusterctl's move and upgrade
	DROVER_LONG_TESTS=1 $(MAKE) test

test-e2e: tools-test ## Run the API-server and end-to-end tests, on one lab of their own
	go test -count=1 -timeout 90m -parallel 12 $(TESTFLAGS) ./test/e2e

test-race: ## Run the tests of shared state under the race detector
	go test -race $(TESTFLAGS) ./pkg/cloud/inventory ./pkg/cloud/session

chaos: ## Take clusters through their lives under every kind of fault
	DROVER_CHAOS=1 $(MAKE) test-e2e TESTFLAGS='-run Chaos -v $(TESTFLAGS)'

fuzz: ## Fuzz each parser for $(FUZZTIME)
	bash hack/fuzz.sh $(FUZZTIME)

bench: tools-lab ## Measure calls, CPU and memory; PARTS chooses from baseline, speed, throttled and fleet
	go run ./test/bench $(PARTS)

lab-up: tools-lab bin/lab ## Start the lab in the background
	@bin/lab up

lab-down: bin/lab ## Stop the lab and remove .lab
	@bin/lab down

build: ## Build bin/manager, bin/drover and its link for kubectl
	go build -o bin/manager .
	go build -o bin/drover ./cmd/drover
	ln -sf drover bin/kubectl-drover

image: ## Build the manager's image as $(IMAGE)
	docker build --tag $(IMAGE) .

manifests: tools-lab ## Write a clusterctl repository to out/
	bash hack/manifests.sh out v0.1.0

generate: tools-generate ## Regenerate deep copies, manifests and the list of conditions
	bash hack/generate.sh

lint: tools-lint ## Run golangci-lint
	$(TOOLS)/golangci-lint run ./...

verify: tools-generate ## Build, vet, and check that generated files and go.mod are current
	go build ./...
	go vet ./...
	go mod tidy -diff
	bash hack/generate.sh --check

bin/lab:
	@go build -buildvcs=false -o $@ ./test/lab/cmd/lab

tools-%:
	@bash hack/install-tools.sh $*
