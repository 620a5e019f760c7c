GOLANGCI_LINT := v2.15.0

.PHONY: bench build build-guest corpus dist fuzz lint reference soak tools
.PHONY: test test-all test-binary test-cluster test-dist test-model test-tools

build:
	CGO_ENABLED=0 go build -trimpath -o bin/temper ./cmd/temper

# On macOS, the Docker sandbox needs this beside the binary.
build-guest:
	CGO_ENABLED=0 GOOS=linux go build -trimpath -o bin/temper-linux ./cmd/temper

# Go's cache of results cannot see into the programs that tests run, and `make lint` does the vetting.
# A package that hangs fails after the timeout, with the stacks of its goroutines.
TEST_FLAGS := -count 1 -vet off -timeout 10m
WITH_BINARY := TEMPER_TEST_BIN='$(abspath bin/test)'

# With RACE=1, these packages are tested under the race detector, which needs a C compiler.
CONCURRENT := engine notify poll proc queue sandbox/gateway store watch
RACED := $(if $(RACE),$(addprefix temper/internal/,$(CONCURRENT)))

# The tests that need only Go and git.
test: test-binary
	@$(WITH_BINARY) go test $(TEST_FLAGS) $(filter-out $(RACED),$(shell go list ./...))
	$(if $(RACED),go test -race $(TEST_FLAGS) $(RACED))

# Every test that this machine can run, once it has installed what it can. It ends by naming what it has left out.
test-all:
	-test/tools/debian.sh
	-$(MAKE) -k tools
	$(MAKE) -k -j1 test test-tools

# Only the tests behind the `tools` tag, which run the real agents, test runners, sandboxes and PostgreSQL.
test-tools: test-binary
	$(WITH_BINARY) test/tools/run.sh $(TEST_FLAGS)

test-binary:
	go build -o bin/test/ ./cmd/temper

# 500 tasks on three workers, while those are killed and cut off and PostgreSQL restarts. `make test-all` does the same with 24.
test-cluster: .tools/postgres/.installed .tools/pgbouncer/.installed
	go test -tags tools -count 1 -v -timeout 30m ./test/cluster -run Faults -tasks 500

# One worker does TASKS tasks, and must not grow; see docs/upkeep.md.
soak:
	go test -tags tools -count 1 -v -timeout 4h ./test/upkeep -run Soak -tasks $(or $(TASKS),5000)

# Each parser gets ROUNDS seeded mutations, in place of the few hundred of `go test`. SEED chooses others.
fuzz:
	TEMPER_FUZZ_ROUNDS=$(or $(ROUNDS),20000) TEMPER_FUZZ_SEED=$(or $(SEED),1) go test -count 1 -timeout 4h ./test/fuzz ./internal/bot/intent ./internal/forge/... ./internal/devops -run Mutated

reference:
	go run ./packaging/manual

# Archives, .deb packages and checksums, in dist/. On a tag they have its version; see docs/install.md.
dist: VERSION = $(or $(shell git describe --tags --exact-match --match 'v*' 2>/dev/null),v0.0.0-dev.$(shell git log -1 --format=%ct))
dist: .tools/goreleaser/.installed
	rm -rf bin/share
	VERSION=$(patsubst v%,%,$(VERSION)) .tools/goreleaser/bin/goreleaser release --clean --snapshot --timeout 2h
	cp install.sh dist/

test-dist:
	test -e dist/checksums.txt || $(MAKE) dist
	go test -tags dist -count 1 -v -timeout 30m ./test/dist

.tools/goreleaser/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge goreleaser=2.11.2
	touch $@

# The built-in agent on a real model, on a server that you have started; see docs/providers.md.
test-model:
	go test -tags model -count 1 -v -timeout 90m ./test/model -provider '$(or $(PROVIDER),ollama)' -address '$(ADDRESS)' -model '$(MODEL)' $(TEST)

lint: .tools/golangci-lint-$(GOLANGCI_LINT)/golangci-lint
	go vet -tags tools,model,dist ./...
	GOOS=darwin go vet ./cmd/...
	$< run

# Temper beside its peers; see docs/performance.md. BENCH takes flags, such as BENCH='-only peers'.
bench: build .tools/postgres/.installed .tools/peers/.installed .tools/validators/.installed .tools/managers/.installed .tools/mutants/.installed
	CGO_ENABLED=0 go build -trimpath -o bin/bench ./bench
	bin/bench $(BENCH)

# The linters' scores on a folder of labelled cases; see docs/lint.md.
corpus: build
	go run ./test/lint/corpus bin/temper $(CORPUS)

# npm install keeps to the lock file too. npm ci refuses this one, which lacks some other platforms' optional packages.
.tools/peers/.installed: bench/peers/package.json bench/peers/package-lock.json
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm install --no-save --ignore-scripts --no-audit --no-fund
	touch $@

.tools/mutants/.installed:
	cargo install --quiet --locked --root $(@D) cargo-mutants@27.1.0
	touch $@

tools: .tools/node/.installed .tools/python/.installed .tools/scanners/.installed .tools/validators/.installed .tools/postgres/.installed .tools/schemathesis/.installed .tools/managers/.installed .tools/runners/.installed
tools: .tools/formats/.installed .tools/gitea/.installed
tools: .tools/axe/.installed
tools: .tools/pgbouncer/.installed .tools/acp/.installed

.tools/node/.installed: test/tools/package.json test/tools/package-lock.json
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

.tools/python/.installed: test/tools/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

# Beside pytest, its plugins would slow down every test that runs that.
.tools/schemathesis/.installed:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check schemathesis==4.32.5
	touch $@

# Checkov and Semgrep want different versions of the same libraries.
.tools/scanners/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge trivy=0.70.0 shellcheck=0.11.0
	GOBIN=$(abspath $(@D))/bin go install github.com/zricethezav/gitleaks/v8@v8.30.1
	python3 -m venv $(@D)/semgrep && $(@D)/semgrep/bin/pip install --quiet --disable-pip-version-check --no-compile semgrep==1.190.0 pip-audit==2.10.1
	python3 -m venv $(@D)/checkov && $(@D)/checkov/bin/pip install --quiet --disable-pip-version-check --no-compile checkov==3.4.5
	touch $@

# conda-forge's Prometheus has no promtool. Debian's is only unpacked, since installing it would start a server.
.tools/validators/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge opentofu=1.11.5 kubernetes-helm=4.2.0 \
		kubernetes-client=1.34.3 nginx=1.31.1 ansible-core=2.20.3 docker-compose=5.5.1 actionlint=1.7.12
	cd $(@D) && { apt-get download -q prometheus || { apt-get update -q && apt-get download -q prometheus; }; }
	cd $(@D) && dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components 2 ./usr/bin/promtool && rm prometheus_*.deb
	touch $@

# The validators of the formats that Temper knows little of, and the linters that give advice.
.tools/formats/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge --no-deps terragrunt=1.0.6 packer=1.15.1 tflint=0.62.1
	python3 -m venv $(@D)/python && $(@D)/python/bin/pip install --quiet --disable-pip-version-check --no-compile \
		cfn-lint==1.58.0 check-jsonschema==0.40.0 zizmor==1.32.0
	cd $(@D)/bin && ln -s $(addprefix ../python/bin/,cfn-lint check-jsonschema zizmor) .
	touch $@

# The package managers that the sandbox knows, but for those that come with a language. Three of them bring a yarn.
.tools/managers/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge bun=1.3.11 uv=0.12.21
	micromamba create --quiet --yes --prefix $(abspath $(@D))/gradle --channel conda-forge --no-deps gradle=9.3.1
	npm install --prefix $(@D)/node --ignore-scripts --no-audit --no-fund yarn@1.22.22 pnpm@10.34.11
	npm install --prefix $(@D)/corepack --ignore-scripts --no-audit --no-fund corepack@0.34.6
	npm install --prefix $(@D)/berry --ignore-scripts --no-audit --no-fund @yarnpkg/cli-dist@4.19.0
	python3 -m venv $(@D)/poetry && $(@D)/poetry/bin/pip install --quiet --disable-pip-version-check poetry==2.5.4
	touch $@

# The test runners, and runners of workspaces, whose reports the judge reads.
.tools/runners/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge deno=2.8.0
	npm install --prefix $(@D)/node --ignore-scripts --no-audit --no-fund mocha@12.0.3 tape@5.12.0 turbo@2.11.18 nx@24.2.1
	touch $@

# The accessibility rules that the dashboard's pages are held to.
.tools/axe/.installed:
	rm -rf $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund axe-core@4.11.0
	touch $@

.tools/postgres/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge postgresql=18.6
	touch $@

.tools/gitea/.installed:
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge gitea=1.25.5
	touch $@

# conda-forge has no PgBouncer. Debian's is only unpacked, with its libraries, since installing it would start a server.
.tools/pgbouncer/.installed: PACKAGES = pgbouncer $$(apt-cache depends pgbouncer | grep -Eo 'lib(event|c-?ares)[a-z0-9.-]*')
.tools/pgbouncer/.installed:
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && { apt-get download -q $(PACKAGES) || { apt-get update -q && apt-get download -q $(PACKAGES); }; }
	cd $(@D) && for package in *.deb; do dpkg-deb --extract $$package . && rm $$package; done
	touch $@

# An agent that Temper knows only through the Agent Client Protocol.
.tools/acp/.installed:
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund @qwen-code/qwen-code@0.24.4
	touch $@

.tools/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
