export CGO_ENABLED = 0
# A release is built with -trimpath. With it everywhere, the tests and the release share what is compiled.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

NODE_MODULES = e2e/node_modules/.package-lock.json
CLIENT_MODULES = e2e/clients/node_modules/.package-lock.json
PYTHON_SERVERS = e2e/python/.venv/installed
RELEASE_MODULES = release/node_modules/.package-lock.json
PEER_MODULES = bench/peers/node_modules/.package-lock.json

.PHONY: build test test-model race race-core soak lint typecheck engine bench bench-peers dist test-install test-arm64 test-windows lint-workflows test-clients bench-clients vuln

build:
	go build -o bin/ ./cmd/codemode

# The tests that drive the binary share this one build.
test: build $(NODE_MODULES) $(PYTHON_SERVERS)
	CODEMODE_BIN=$(CURDIR)/bin/codemode go test -timeout 30m ./...

# Downloads the search model into a new folder, and runs the tests that need it.
test-model: build
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && \
	CODEMODE_SEARCH_MODEL=$$dir bin/codemode model fetch && \
	CODEMODE_TEST_MODEL=$$dir CODEMODE_BIN=$(CURDIR)/bin/codemode go test -count 1 -run RealModel ./catalog/... ./e2e

race: $(NODE_MODULES) $(PYTHON_SERVERS)
	CGO_ENABLED=1 go build -race -o bin/codemode-race ./cmd/codemode
	CGO_ENABLED=1 CODEMODE_BIN=$(CURDIR)/bin/codemode-race go test -race -timeout 60m ./...

# The part of that which CI runs: the packages where runs, calls and the audit log share state.
race-core:
	CGO_ENABLED=1 go test -race -timeout 30m ./runtime ./runtime/internal/... ./proxy ./internal/audit ./internal/app ./internal/server

# Ten minutes of load and faults, beside 100 kills. SEED picks another course of events.
soak: build
	CODEMODE_BIN=$(CURDIR)/bin/codemode go test -v -count 1 -parallel 4 -timeout 30m ./e2e/soak -duration 10m -kills 100 -seed $(or $(SEED),1)

lint:
	golangci-lint run ./...

lint-workflows:
	actionlint

typecheck: $(NODE_MODULES) $(PEER_MODULES)
	for project in $$(git ls-files '*tsconfig.json'); do e2e/node_modules/.bin/tsc -p $$project || exit 1; done

engine:
	jsengine/quickjs/refresh.sh

# BENCH picks some by name, such as BENCH=Feature/json/10MB.
bench: build
	CODEMODE_BIN=$(CURDIR)/bin/codemode go test ./bench/speed -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 300ms -timeout 30m

# ROWS picks some, such as ROWS='seq10x16 start work'.
bench-peers: build $(PEER_MODULES)
	node bench/peers/compare.js $(ROWS)

# Claude Code, Codex, Gemini CLI and OpenCode, against a scripted model. Needs Linux.
test-clients: build $(NODE_MODULES) $(CLIENT_MODULES)
	CODEMODE_BIN=$(CURDIR)/bin/codemode go test -count 1 -timeout 30m -exec $(CURDIR)/e2e/clients/isolate.sh ./e2e/clients -clients

# CATALOGS names the files that fill the larger catalogs. FLAGS picks less, such as FLAGS='-sizes 96 -tasks chain'.
bench-clients: build $(CLIENT_MODULES)
	@go run -exec e2e/clients/isolate.sh ./bench/clients $(if $(CATALOGS),,-sizes 29) $(FLAGS) $(CATALOGS)

# VERSION defaults to the source's own, and PLATFORMS, such as linux/amd64, to all six.
dist: $(RELEASE_MODULES)
	release/dist.sh $(PLATFORMS)

# Builds this platform's packages, and installs and uses each, with a real client. Needs Linux.
test-install: PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
test-install: dist $(NODE_MODULES) $(CLIENT_MODULES)
	go test -count 1 -timeout 30m -exec $(CURDIR)/e2e/clients/isolate.sh ./release -install -skip 'Notices|TypeCheck'

# The engine's tests and the demo for another platform, on Linux for amd64. CONTRIBUTING.md says what each needs.
test-arm64:
	release/emulate.sh linux/arm64

test-windows:
	release/emulate.sh windows/amd64

# Needs to reach the Go vulnerability database.
vuln:
	go run golang.org/x/vuln/cmd/govulncheck@latest ./...

$(PYTHON_SERVERS): e2e/python/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --no-deps --only-binary :all: -r $<
	touch $@

# The install scripts of these two put their programs in place.
$(CLIENT_MODULES): e2e/clients/package-lock.json
	cd e2e/clients && npm ci --ignore-scripts && npm rebuild @anthropic-ai/claude-code opencode-ai

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts
