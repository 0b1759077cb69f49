package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// kind is what a program is for. Those from kindLint on can be checks, and a command has the highest kind of all that it runs.
type kind int

const (
	kindUnknown kind = iota
	// kindChore prints, or moves files about.
	kindChore
	// kindCompare can fail, as grep and diff do, but is a check only in a task that is named like one.
	kindCompare
	// kindSupport installs, reports, or prepares a machine.
	kindSupport
	kindLint
	kindDocs
	// kindBuild includes type checks.
	kindBuild
	kindTest
)

// Linters are the programs that do nothing but lint or format.
var Linters = strings.Fields(`eslint xo standard semistandard ts-standard jshint tslint oxlint oxfmt prettier biome dprint stylelint knip publint
	ruff flake8 black isort pylint pycodestyle pyflakes pydocstyle bandit yapf autopep8 vulture pre-commit prek
	gofmt gofumpt goimports golint golangci-lint staticcheck revive errcheck ineffassign gosec rustfmt taplo
	rubocop standardrb phpcs php-cs-fixer pint ktlint swiftlint clang-format cpplint
	shellcheck shfmt yamllint actionlint hadolint editorconfig-checker check-jsonschema ` + proseLinters)

const proseLinters = "markdownlint markdownlint-cli2 mdl remark vale codespell cspell typos misspell doc8 rstcheck mdformat"

// kinds says what known programs are for, in the patterns of call.is. The first kind with a matching pattern wins.
var kinds = []struct {
	kind     kind
	patterns []string
}{
	{kindCompare, []string{"awk *exit*", "jq|yq -e|--exit-status"}},
	{kindChore, []string{
		"echo|printf|true|:|cd|pwd|ls|cat|tee|set|unset|export|shift|trap|wait|sleep|umask|ulimit|shopt|read|which|command|type|hash|.|source|env|printenv|popd|break|continue",
		"mkdir|rm|rmdir|rimraf|del-cli|del|premove|cp|mv|ln|touch|chmod|mktemp|dirname|basename|realpath|readlink|date|uname|nproc|whoami|id|getconf|sysctl|tput|df|du|tree|file",
		"find|sed|awk|cut|tr|sort|uniq|head|tail|wc|jq|yq|tar|unzip|zip|gzip|xargs|seq|expr", "* --version|--help|-version", "go|cargo|dotnet|poetry|uv|npm|yarn|pnpm|mix ^version|env|list|ls|info|why|tree|show|config|clean|metadata|cache",
		"node|ruby|php|rustc|python -v|-V|-vV !*.*",
	}},
	{kindSupport, []string{
		"apt|apt-get|apk|yum|dnf|brew|choco|nvm|rustup|conda|mamba|micromamba|gem|pip|pipx|corepack|curl|wget|gh|virtualenv|venv|ensurepip|husky|service|systemctl|pecl|phpenv",
		"psql|createdb|dropdb|createuser|pg_*|mysql|mysqladmin|mariadb|redis-cli|mongo|mongosh",
		"npm|pnpm|yarn|bun ^install|i|ci|add|remove|rm|uninstall|link|pack|update|up|upgrade|set|rebuild|dedupe|store", "uv|poetry|pdm|pipenv|hatch ^sync|install|pip|venv|python|tool|add|remove|self|export|build|lock|update",
		"go ^get|install|work", "go ^mod !verify|-diff", "cargo ^install|binstall|fetch|update|generate-lockfile|package", "cargo miri setup", "cargo llvm-cov report|clean|show-env",
		"bundle|composer !validate|normalize", "dotnet ^restore|tool|pack|nuget|workload|new", "mix ^deps.get|deps.compile|local.*", "playwright|cypress ^install|install-deps|merge-reports",
		"codecov|coveralls|goveralls|coverage|nyc|c8|lcov|genhtml|gcovr|grcov|reportgenerator|gocover-cobertura|go-junit-report|codspeed|cibuildwheel|twine|build|towncrier|commitlint|changeset|size-limit",
		"go ^tool cover|covdata", "python setup.py !test|build_ext", "mvn -DskipTests|-Dmaven.test.skip !*:check",
		"gradle *Report !build|check|test", "mvn !test|verify|install|package|integration-test|*:check|deploy", "gradle|yarn ^", "deno ^coverage", "cargo ^bench|fuzz", "go ^test -bench|-fuzz", "pytest --codspeed|--benchmark-only", "docker|podman|docker-compose !run|exec|build",
	}},
	{kindCompare, []string{"test|[|grep|egrep|diff|cmp|git|false|exit|return"}},
	{kindLint, []string{
		"go ^vet|fmt|mod", "cargo ^fmt|clippy|deny|audit|machete|udeps|sort|outdated|semver-checks", "dotnet ^format", "mix ^format|credo|deps.unlock", "deno ^lint|fmt", "dart ^format",
		"composer validate|normalize", "poetry ^check", "next|ng|vue-cli-service|buf ^lint", "govulncheck|pip-audit", "npm|pnpm|yarn ^audit", "terraform ^fmt", "zig ^fmt",
		"gradle spotlessCheck|ktlintCheck|detekt|checkstyle* !build|check|*test|*Test", "mvn *:check !test|verify|package|install", "rake rubocop|standard|lint !test|spec",
	}},
	{kindDocs, []string{"mdbook|mkdocs|sphinx-build|sphinx|jekyll|hugo|typedoc|vitepress|docusaurus|yard|zola"}},
	{kindBuild, []string{"cargo ^test --no-run", "gradle -x test", "go ^test -c", "sh|bash|zsh|dash -n"}},
	{kindTest, []string{
		"pytest|unittest|nose2|nosetests|trial|doctest|stestr|jest|vitest|mocha|ava|tap|tape|uvu|jasmine|karma|qunit|borp|lab|wtr|web-test-runner|wdio|gotestsum|ginkgo|rspec|phpunit|simple-phpunit|pest|paratest|ctest|bats|prove",
		"go|richgo|gotest|cross|dotnet|mix|bun|deno|swift|dart|flutter|ng|react-scripts|craco|playwright|meson|sbt|hatch|rails|wasm-pack|cabal|stack|bazel|django|django-admin ^test", "zig test", "cypress ^run",
		"cargo test|nextest|llvm-cov|tarpaulin", "node|tsx --test", "python|manage.py test", "php|artisan test", "mix ^coveralls*",
		"mvn test|verify|package|install|integration-test", "gradle build|check|test|*:build|*:check|*:test|*Test|*Tests", "rake test*|spec*|default|ci", "rake !?*",
	}},
	{kindBuild, []string{
		"tsc|tsgo|vue-tsc|tsd|tstyche|attw|flow|svelte-check|mypy|pyright|basedpyright|ty|pyrefly|phpstan|psalm|srb|steep|compileall|py_compile",
		"tsup|tsdown|rollup|webpack|esbuild|microbundle|babel|swc|unbuild|tshy|ncc|gcc|g++|cc|clang|clang++|javac|cmake|ninja|meson|gradle",
		"go|cargo|cross|dotnet|mix|vite|next|nuxt|astro|ng|swift|zig|deno|dart|flutter|bun|docker|react-scripts build|check|compile|doc|docs-rs|dialyzer|analyze", "prisma ^generate", "python setup.py build_ext",
	}},
}

const (
	whyRewrites  = "it rewrites files"
	whyWatches   = "it does not end by itself"
	whyPublishes = "it publishes"
	whyBrowser   = "it needs a browser"
	whyContainer = "it needs a container"
	whyNightly   = "it needs a nightly toolchain"
	whyService   = "it needs a service that CI starts"
	whyRemote    = "its result depends on a service, not on the change"
	whyOutside   = "it installs outside the repository"
)

// refusals are the reasons for which a command is never picked, whatever the machine has.
var refusals = []struct {
	why      string
	patterns []string
}{
	{whyPublishes, []string{
		"npm|pnpm|yarn|bun|cargo|poetry|uv|pdm|hatch|flit|lerna|changeset|vsce|jsr|deno|pkg-pr-new ^publish !--dry-run", "git|docker|podman|gem|nuget|dotnet|helm push", "twine ^upload", "mvn deploy|release:*|sonar:*|*:sonar|coveralls:*",
		"gradle publish*|*:publish*|release|sonar*|--scan|coveralls*", "goreleaser !check|build", "semantic-release|release-it|np|gh-pages|netlify|vercel|chromatic|codecov|coveralls|goveralls|scp|ssh|kubectl|aws|gcloud|az", "wrangler|firebase|serverless|cdk|fly|flyctl|mike deploy|publish",
		"mkdocs ^gh-deploy", "terraform|pulumi ^apply|destroy|up", "rake release*|deploy*", "mix ^hex.publish|coveralls.github|coveralls.post", "python upload|publish", "curl -T|--upload-file|*codecov*",
	}},
	{"it uses sudo", []string{"sudo|doas|su"}},
	{whyRewrites, []string{
		"* --fix|--write|--apply|--apply-unsafe|--fix-only|--in-place|--inplace|--autocorrect*|--auto-correct*|--update-snapshot*|--updateSnapshot|--snapshot-update|--test-update-snapshots|--bless !--dry-run|--diff",
		"jest|vitest|ava|bun -u|--update", "prettier|gofmt|gofumpt|goimports|shfmt|codespell|typos|misspell|buf -w", "sed|perl|clang-format|yapf|autopep8 -i|-i.*|-pi|-ri|-ir", "rubocop -a|-A", "ktlint -F|--format", "cog -r", "remark -o|--output",
		"black|isort|rustfmt|oxfmt|mdformat|pint !--check|--check-only|-c|--diff|--test|--version|--list-different", "ruff|cargo|mix|deno|dprint|taplo|terraform|zig ^format|fmt !--check|-check|--check-formatted|--diff|--version",
		"dotnet ^format !--verify-no-changes|--check", "dart ^format !--output|-o", "php-cs-fixer|rector|composer fix|process|normalize !--dry-run", "phpcbf|pyupgrade|autoflake", "golangci-lint ^fmt !--diff|-d",
		"go ^fmt|fix|generate|get", "go ^mod tidy|vendor|edit !-diff", "cargo ^fix|update", "cargo --no-dev-deps|--remove-dev-deps", "uv|poetry ^lock|add|remove !--check|--locked", "npm|pnpm|yarn ^add|update|upgrade|remove", "npm ^version major|minor|patch", "changeset ^version",
		"git ^commit|add|checkout|restore|reset|clean|stash|apply|merge|rebase|pull|switch", "git ^config !--get|--list|--get-all", "mvn *:apply|*:format|versions:set", "gradle *Apply|*Format", "rake *auto*correct*|*:fix",
	}},
	{"its hooks may rewrite files", []string{"pre-commit|prek|lint-staged|lefthook"}},
	{whyWatches, []string{
		"* --watch|--watchAll|--ui|--looponfail|--continuous", "tsc|mocha|ava|vitest|rollup|webpack|babel -w", "nodemon|watchexec|entr|ptw|air|guard|sphinx-autobuild|http-server|live-server|http.server|uvicorn|webpack-dev-server",
		"vitest|cargo|dotnet|next|nuxt|vite|astro|mkdocs|mdbook|jekyll|hugo|webpack|ng|cypress|vitepress|docusaurus ^watch|dev|serve|server|open|preview", "vite !?*", "ng ^test !--no-watch|--watch=false", "karma ^start !--single-run|--singleRun", "tail -f",
	}},
	{"it needs a terminal", []string{"docker|podman -it|-ti", "vi|vim|nano|less", "* --pdb|--interactive|--inspect-brk", "read -p"}},
	{whyOutside, []string{"apt|apt-get|apk|yum|dnf|brew|gem|cargo|pipx|conda ^install|add|binstall", "rustup add|install|default|update|override", "npm|pnpm|yarn|bun -g|--global|global|link", "uv tool install", "pip --user", "mvn install", "gradle *ToMavenLocal", "cmake --install", "dotnet tool -g|--global"}},
	{whyContainer, []string{"docker|podman|docker-compose|cross|act|kind"}},
	{"it uses the network", []string{"curl|wget|gh", "git ^ls-remote|clone|fetch"}},
	{whyBrowser, []string{"playwright|cypress|karma|wdio|wtr|web-test-runner|testcafe|nightwatch|xvfb-run|wasm-pack", "vitest --browser*", "ng ^test"}},
	{whyNightly, []string{"cargo +nightly*|-Z*|miri|udeps|docs-rs"}},
	{"it needs another toolchain", []string{"cargo +1*|+beta", "cargo --target !*UNKNOWN*"}},
	{whyRemote, []string{"govulncheck|pip-audit|safety|snyk|trivy|lychee|linkinator|markdown-link-check|bundle-audit|bundler-audit", "npm|pnpm|yarn|cargo|composer ^audit|outdated|deny|semver-checks", "sphinx-build linkcheck"}},
}

// is reports whether the call matches one of the patterns. A pattern is a program and then conditions on its
// arguments, each with alternatives divided by "|": "a" must be an argument, "!a" must not, and "^a" must be
// the first that is no flag ("^" alone: there is none). "*" matches any text.
func (c call) is(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		programs, conditions, _ := strings.Cut(pattern, " ")
		if !matchesAny(programs, c.program) {
			return false
		}
		for condition := range strings.FieldsSeq(conditions) {
			args := c.args
			if condition[0] == '^' {
				args = []string{first(operands(args, "-C --prefix"))}
			}
			wanted := strings.TrimLeft(condition, "^!")
			found := slices.ContainsFunc(args, func(arg string) bool {
				flag, value, _ := strings.Cut(arg, "=")
				return matchesAny(wanted, arg) || value != "false" && strings.HasPrefix(flag, "-") && matchesAny(wanted, flag)
			})
			if found == (condition[0] == '!') {
				return false
			}
		}
		return true
	})
}

func classify(c call) kind {
	if slices.Contains(Linters, c.program) && !c.is("* --version|--help") {
		return kindLint
	}
	for _, k := range kinds {
		if c.is(k.patterns...) {
			return k.kind
		}
	}
	return kindUnknown
}

// kindOfName guesses what a script is for from its name.
func kindOfName(name string) kind {
	name = strings.ToLower(text.Regexp(`([a-z])([A-Z])`).ReplaceAllString(name, "$1-$2"))
	has := func(words string) bool { return match(`(^|[^a-z])(`+words+`)([^a-z]|$)`, name) }
	switch {
	case has(`install|deps|setup|bootstrap|download|upload|report|clean|deploy|release|publish|ship|bench\w*|fuzz\w*|update|write|bump|version|start|serve|push|sync|changelog|size`):
		return kindSupport
	case has(`lint\w*|fmt|format\w*|style|vet|spell\w*|licen[sc]e\w*`):
		return kindLint
	case has(`docs?|documentation|website`):
		return kindDocs
	case has(`types?|typecheck|typing|typescript`):
		return kindBuild
	case has(`\w*tests?|testing|specs?|unit|cover|coverage|cov|e2e|integration`):
		return kindTest
	case has(`build|compile|check\w*|verify|validate|ci|all`):
		return kindBuild
	}
	return kindUnknown
}

// scriptArg returns the file of the repository that an interpreter is given to run.
func (c call) scriptArg() string {
	if !oneOf(c.program, "python node tsx ts-node bun deno ruby perl php") {
		return ""
	}
	return c.firstFile(first(positional(lists.Without(c.args, "run"), "-W -X -r --require --import --loader -I")))
}

// purpose is a call's kind or, for a program of the project's own, what the names around it suggest.
func (c call) purpose() kind {
	if c.kind != kindUnknown || c.followed {
		return c.kind
	}
	own := kindOfName(path.Base(cmp.Or(c.scriptArg(), c.written)) + " " + capture(`^([\w:-]+)$`, first(operands(c.args, ""))))
	if task := kindOfName(c.task); own < kindLint && task != kindUnknown {
		return task
	}
	return max(own, kindOfName(path.Dir(c.scriptArg())))
}

// compares reports whether the command can fail on what it finds, as grep does, or an `exit 1` under a condition.
// A placeholder that always fails cannot.
func (t *trace) compares() bool {
	return slices.ContainsFunc(t.calls, func(c call) bool {
		if c.is("false", "exit|return ?* !0") {
			return c.optional || c.repeated
		}
		return c.kind == kindCompare && !c.is("exit", "git !--exit-code|--quiet|--check|grep")
	})
}

// refusal says why the command must not be picked, or "".
func (t *trace) refusal() string {
	if t.tooLarge {
		return "its scripts are too large to follow"
	}
	for _, r := range refusals {
		if slices.ContainsFunc(t.calls, func(c call) bool { return c.is(r.patterns...) && (!c.followed || oneOf(c.program, "sudo xvfb-run")) }) {
			return r.why
		}
	}
	for _, c := range t.leaves() {
		switch {
		case c.program == "cargo" && strings.Contains(c.vars["RUSTFLAGS"], "-Z"):
			return whyNightly
		case c.program == "go" && c.vars["GOEXPERIMENT"] != "" && !c.optional:
			return "it needs an experimental toolchain"
		case c.is("go ^install") && !strings.HasPrefix(c.vars["GOBIN"], repoRoot),
			c.is("pip ^install") && oneOf(cmp.Or(c.provider, "python"), "python npm") && !strings.Contains(c.written, "/"):
			return whyOutside
		case c.program == "vitest" && match(`browser:\s*\{[^}]*enabled:\s*true`, c.read(first(c.glob("vitest.config.*")))):
			return whyBrowser
		}
	}
	return ""
}
