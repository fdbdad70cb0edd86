import json

import pytest

from served import call

SCRIPTS = json.dumps({"scripts": {"test": "vitest", "build": "tsc", "start": "node ."}})
CI = (
    "on: push\njobs:\n  a:\n    defaults: {run: {working-directory: api}}\n    steps:\n"
    "      - run: |\n          go test -race \\\n            ./...\n          go vet ${{ matrix.x }}\n"
    "          go build ./... | tee log\n          golangci-lint run --fix\n"
)


def commands(hub, files, **options):
    hub.propose(base=files)
    packages = call("repo_context", options)["packages"]
    return {
        package["path"]: [command["command"] + "?" * (not command["verified"]) for command in package["commands"]]
        for package in packages
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": SCRIPTS, "pnpm-lock.yaml": ""}, ["pnpm install", "pnpm run build", "pnpm run test"]),
        ({"package.json": "\ufeff" + SCRIPTS, "package-lock.json": ""}, ["npm ci", "npm run build", "npm run test"]),
        ({"package.json": '{"packageManager": "yarn@4", "scripts": {"test": "no test specified"}}'}, ["yarn install"]),
        ({"package.json": "{broken"}, ["npm install?"]),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]\r\n[tool.ruff]\r\n", "uv.lock": ""},
            ["uv sync", "uv run pytest", "uv run ruff check"],
        ),
        ({"pyproject.toml": "[project]\n"}, ["pip install -e .?", "python -m build?", "pytest?"]),
        (
            {"requirements.txt": "", "tox.ini": "[tox]\n[flake8]\n"},
            ["pip install -r requirements.txt", "tox", "flake8"],
        ),
        (
            {"go.mod": "", "Makefile": ".PHONY: lint\ntest:\n\tgo test\ndeploy:\n\tx\n"},
            ["go mod download?", "go build ./...?", "make test", "go vet ./...?"],
        ),
        ({"Cargo.toml": ""}, ["cargo fetch?", "cargo build?", "cargo test?", "cargo clippy?"]),
        ({"pom.xml": "", "mvnw": ""}, ["./mvnw dependency:resolve?", "./mvnw package?", "./mvnw test?"]),
        ({"Gemfile": "", ".rspec": ""}, ["bundle install", "bundle exec rspec"]),
        ({"composer.json": '{"scripts": {"test": "phpunit"}}'}, ["composer install", "composer run test"]),
        ({"CMakeLists.txt": "project(a)"}, ["cmake -B build && cmake --build build?", "ctest --test-dir build?"]),
    ],
)
def test_a_command_is_verified_only_if_the_repository_declares_it(hub, files, expected):
    assert commands(hub, files) == {".": expected}


def test_each_package_of_a_monorepo_has_its_own_commands(hub):
    files = {"pnpm-workspace.yaml": "", "web/package.json": SCRIPTS, "api/go.mod": "", ".github/workflows/ci.yml": CI}
    files |= {"jvm/gradlew": "", "jvm/app/build.gradle": "", "web/node_modules/a/package.json": SCRIPTS}
    found = commands(hub, files)
    assert found == {
        "api": ["go mod download?", "go build ./...?", "go test -race ./...", "go vet ./...?"],
        "web": ["pnpm install", "pnpm run build", "pnpm run test"],
        "jvm/app": ["../gradlew build?", "../gradlew test?", "../gradlew check?"],
    }
    assert commands(hub, files, folder="./web/") == {"web": found["web"]}


def test_a_command_in_a_hidden_folder_is_not_its_namesakes(hub):
    workflow = CI.replace("working-directory: api", "working-directory: .api")
    found = commands(hub, {"api/go.mod": "", ".github/workflows/ci.yml": workflow})
    assert found == {"api": ["go mod download?", "go build ./...?", "go test ./...?", "go vet ./...?"]}


def test_options_add_parts_and_the_default_is_lean(hub):
    hub.propose(base={"package.json": SCRIPTS, "yarn.lock": "", "CLAUDE.md": "规则" * 500, "docs/CODEOWNERS": "* @a\n"})
    hub.issue(3)
    hub.issue(4)
    lean = call("repo_context")
    assert (lean["readmeSummary"], {"scripts", "policy", "openIssues"} & lean.keys()) == ("# Calc", set())
    parts = ("PackageJson", "AgentInstructions", "Governance", "Policy", "OpenIssues", "OpenPRs")
    full = call("repo_context", {f"include{part}": True for part in parts}, issueLimit=1, maxInstructionChars=200)
    assert (full["packageManager"], full["scripts"]["test"], full["policy"]["found"]) == ("yarn", "vitest", False)
    assert [len(one["summary"]) for one in full["agentInstructions"]] == [200]
    assert ([one["number"] for one in full["openIssues"] + full["openPRs"]], full["governance"]["codeownersFound"]) == (
        [4, 7],
        True,
    )
    assert full["warnings"] == ["Only the newest open issues are listed."]


def test_what_could_not_be_read_is_left_out_and_not_shown_as_none(hub):
    hub.denied = {"contents", "issues"}
    reply = call("repo_context", includeGovernance=True, includeOpenIssues=True, includePolicy=True)
    assert not {"governance", "openIssues"} & reply.keys()
    assert (reply["policy"]["degraded"], len(reply["warnings"])) == (True, 2)
