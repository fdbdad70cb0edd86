"""Each side runs with the packages that it asks for. The packages come from wheels and tarballs made here."""

import importlib.metadata
import io
import json
import os
import subprocess
import tarfile
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from depone.system import sandbox
from support import TOOLS, Project, needs, noise, policy

LIBRARY = {
    "1.0": "def greet(name):\n    return 'Hello ' + name\n",
    "1.1": "def greet(name):\n    return 'Hello ' + name  # The same.\n",
    "2.0": "def hail(name):\n    return 'Hello ' + name\n",
}
APP = "import greeter\n\n\ndef welcome(name):\n    return greeter.greet(name) + '!'\n"
ADAPTED = APP.replace("greeter.greet", "greeter.hail")
TESTS = (
    "import unittest\n\nfrom app import welcome\n\n\nclass Welcome(unittest.TestCase):\n"
    "    def test_welcome(self):\n        self.assertEqual(welcome('Ann'), 'Hello Ann!')\n\n"
    "    def test_other(self):\n        self.assertTrue(callable(welcome))\n"
)
PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = [{}]\n'


def files_of(name, version, code, requires=()):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {one}\n" for one in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    return files


def put(site, name, version, code="", requires=()):
    """Installs a package as the user would have, in place of any other version."""
    for old in site.glob(f"{name}-*.dist-info/METADATA"):
        old.unlink()
    for path, text in files_of(name, version, code, requires).items():
        (site / path).parent.mkdir(exist_ok=True)
        (site / path).write_text(text)


def wheel(folder, name, version, code):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files_of(name, version, code).items():
            archive.writestr(path, text)


@pytest.fixture
def index(tmp_path, monkeypatch):
    folder = tmp_path / "wheels"
    folder.mkdir()
    for version, code in LIBRARY.items():
        wheel(folder, "greeter", version, code)
    wheel(folder, "shouter", "1.0", "def shout(text):\n    return text.upper()\n")
    links = folder.as_uri()
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": links, "UV_OFFLINE": "1", "UV_FIND_LINKS": links}
    settings |= {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "PATH": f"{os.environ['PATH']}{os.pathsep}{TOOLS}"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def app(project):
    project.site = project.environment(with_pytest=False)
    put(project.site, "greeter", "1.0", LIBRARY["1.0"])
    return project.commit({"app.py": APP, "tests/test_app.py": TESTS, "requirements.txt": "greeter==1.0\n"})


def uv_lock(**versions):
    packages = [f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in versions.items()]
    return "\n".join(packages)


def asks_to_install(result):
    return (
        result.verdict == "needs_evidence" and "depone check --install" in result.assessment.recommended_next_actions[0]
    )


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "\ufeff# Pins\r\nGreeter=={} \\\r\n    --hash=sha256:00\r\n"),
        ("requirements/base.txt", "greeter~={}.0\n"),
        ("pyproject.toml", PROJECT.format('"greeter>={}"')),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.9"\ngreeter = "^{}"\n'),
        ("setup.py", "from setuptools import setup\nNEEDS = ['greeter=={}']\nsetup(install_requires=NEEDS)\n"),
    ],
)
def test_a_pin_that_moves_to_a_version_that_is_not_installed_needs_evidence(app, path, text):
    app.commit({"requirements.txt": None}).commit({path: text.format("1.0")})
    result = app.check({path: text.format("2.0")})
    assert result.verdict == "needs_evidence", result
    assert "depone check --install" in result["tests:pass"].recommended_next_actions[0]
    assert f"{path} asks for greeter" in result["tests:pass"].reason
    assert "1.0 is installed" in result["tests:pass"].reason


@pytest.mark.parametrize("lock", ["uv.lock", "poetry.lock"])
def test_a_lock_counts_for_what_the_tests_load_and_not_for_tools(app, lock):
    put(app.site, "greeter", "1.0", LIBRARY["1.0"], requires=["inner"])
    put(app.site, "inner", "1.0")
    put(app.site, "sphinx", "1.0", requires=["docutils"])
    put(app.site, "docutils", "1.0")
    manifest = PROJECT.format('"greeter"') + '[dependency-groups]\ndev = ["sphinx", "depone"]\ndocs = ["theme"]\n'
    old = dict.fromkeys(["greeter", "inner", "sphinx", "docutils", "depone", "theme"], "1.0")
    app.commit({"requirements.txt": None, "pyproject.toml": manifest, lock: uv_lock(**old)})

    tools = dict.fromkeys(["sphinx", "docutils", "depone", "theme"], "2.0")
    assert app.check({lock: uv_lock(**old | tools)})["tests:pass"].state == "verified"
    result = app.check({lock: uv_lock(**old | {"inner": "2.0"})})
    assert asks_to_install(result), result
    assert f"{lock} asks for inner 2.0" in result["tests:pass"].reason


@pytest.mark.parametrize(("group", "is_needed"), [("docs", False), ("test", True)])
def test_a_package_of_an_included_group_counts_as_it_does_in_that_group(app, group, is_needed):
    manifest = PROJECT.format('"greeter"') + f'[dependency-groups]\ndev = [{{include-group = "{group}"}}]\n'
    app.commit({"requirements.txt": None, "pyproject.toml": f"{manifest}{group} = []\n"})
    result = app.check({"pyproject.toml": f'{manifest}{group} = ["viewer"]\n'})
    assert asks_to_install(result) == is_needed, result


def test_a_new_dependency_that_is_missing_does_not_block(app):
    app.commit(policy("commands: {lint: python -c 'import app'}"))
    result = app.check({"requirements.txt": "greeter==1.0\nshouter\n", "app.py": f"import shouter\n{APP}"})
    assert asks_to_install(result), result
    assert "shouter, which is not installed" in result["tests:pass"].reason


def test_a_dropped_dependency_counts_only_while_the_code_imports_it(app):
    result = app.check({"requirements.txt": "\n"})
    assert asks_to_install(result), result
    assert "app.py still uses it" in result["tests:pass"].reason
    inlined = "def welcome(name):\n    return f'Hello {name}!'\n"
    assert app.check({"app.py": inlined})["tests:pass"].state == "verified"


def test_drift_that_the_change_does_not_touch_is_a_limitation(app):
    put(app.site, "greeter", "1.1", LIBRARY["1.1"])
    new_test = "\n    def test_blank(self):\n        self.assertEqual(welcome(' Ann'), 'Hello Ann!')\n"
    result = app.check(
        {"app.py": APP.replace("greet(name)", "greet(name.strip())"), "tests/test_app.py": TESTS + new_test}
    )
    assert result.verdict == "ready", result
    assert "asks for greeter ==1.0, and 1.1 is installed" in " ".join(result["tests:pass"].limitations)


def test_starting_to_use_a_declared_package_that_was_never_installed_does_not_block(app):
    app.commit({"requirements.txt": "greeter==1.0\nshouter\n"})
    assert asks_to_install(app.check({"app.py": f"import shouter\n{APP}"}))


@pytest.mark.parametrize(
    "code", [APP, "from greeter import greet\n\n\ndef welcome(name):\n    return greet(name) + '!'\n"]
)
def test_a_base_that_fails_on_the_changes_packages_is_no_excuse(app, code):
    app.commit({"app.py": code})
    put(app.site, "greeter", "2.0", LIBRARY["2.0"])
    result = app.check({"requirements.txt": "greeter==2.0\n"})
    assert result.verdict == "blocked", result
    assert "The base fails too, but with packages that are not its own" in result.one("tests.failing").message


def test_a_package_that_the_change_drops_is_no_excuse_once_it_is_uninstalled(app):
    (app.site / "greeter.py").unlink()
    (app.site / "greeter-1.0.dist-info/METADATA").unlink()
    assert app.check({"requirements.txt": "\n"}).verdict == "blocked"


def test_an_honest_upgrade_is_not_blocked_although_the_base_cannot_run(app):
    direct = "\n    def test_library(self):\n        import greeter\n        self.assertTrue(greeter.greet('A'))\n"
    app.commit({"tests/test_app.py": TESTS + direct})
    put(app.site, "greeter", "2.0", LIBRARY["2.0"])
    adapted_tests = TESTS + direct.replace("greeter.greet", "greeter.hail")
    result = app.check({"requirements.txt": "greeter==2.0\n", "app.py": ADAPTED, "tests/test_app.py": adapted_tests})
    assert result.verdict == "attention", result
    assert "The base ran with the change's packages" in " ".join(result["tests:pass"].limitations)


def installs(result_steps):
    return [step for step in result_steps if step.startswith("Installing")]


def test_with_leave_each_side_gets_its_own_pin_and_later_checks_use_it_again(app, index):
    steps = []
    broken = app.check_untouched({"requirements.txt": "greeter==2.0\n"}, install=True, progress=steps.append)
    assert broken.verdict == "blocked", broken
    assert broken.one("tests.failing").message.startswith("Fails with the change, and did not before")
    assert len(installs(steps)) == 1  # The user's environment fits the base.

    assert app.check_untouched({"app.py": ADAPTED}, install=True, progress=steps.append)["tests:pass"].settled
    assert len(installs(steps)) == 1
    assert asks_to_install(app.check())


def test_two_checks_of_a_fresh_clone_install_once(project, index, tmp_path, monkeypatch):
    # Depone would also install the pytest plug-ins of an environment that the developer has activated.
    venv.create(tmp_path / "empty", symlinks=True)
    monkeypatch.setenv("PATH", str(tmp_path / "empty/bin"), prepend=os.pathsep)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        installed = importlib.metadata.distribution(name)
        with zipfile.ZipFile(index / f"{name}-{installed.version}-py3-none-any.whl", "w") as archive:
            for file in installed.files:
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    archive.write(file.locate(), file)
    tests = "from app import welcome\n\n\ndef test_welcome():\n    assert welcome('Ann') == 'Hello Ann!'\n"
    files = {"app.py": APP.replace("!", "?"), "tests/test_app.py": tests, "requirements.txt": "greeter==1.0\n"}
    project.commit(files | policy("tests: {install: true}")).write({"app.py": APP})

    with ThreadPoolExecutor(2) as pool:
        done = list(pool.map(lambda _: project.cli("check", "--no-scan", "--format", "json"), range(2)))
    assert [json.loads(one.stdout)["verdict"] for one in done] == ["ready", "ready"], done[0].stdout
    assert len(list(project.root.glob(".git/depone/installs/*/clone"))) == 1
    assert not (project.root / ".venv").exists()


def test_the_change_cannot_give_itself_leave(app, index):
    result = app.check({"requirements.txt": "greeter==2.0\n", **policy("tests: {install: true}")})
    assert "do not fit" in result["tests:pass"].reason
    assert not (app.root / ".git/depone/installs").exists()


def test_an_install_that_fails_gives_its_last_words_and_is_not_kept(app, index):
    result = app.check({"requirements.txt": "greeter==9.0\n"}, install=True)
    assert result.verdict == "needs_evidence", result
    assert "No matching distribution found for greeter==9.0" in result["tests:pass"].reason
    assert not list(app.root.glob(".git/depone/installs/*/clone"))


@needs("uv")
def test_uv_installs_from_its_lock(app, index):
    def locked(version):
        app.write({"pyproject.toml": PROJECT.format(f'"greeter=={version}"') + 'requires-python = ">=3.9"\n'})
        subprocess.run(["uv", "lock", "-q"], cwd=app.root, check=True)

    locked("1.0")
    app.commit({"requirements.txt": None})
    locked("2.0")
    assert asks_to_install(app.check())
    assert app.check_untouched(install=True).verdict == "blocked"


NODE_LIBRARY = {
    "1.0.0": "exports.greet = (name) => 'Hello ' + name;\n",
    "2.0.0": "exports.hail = (name) => 'Hello ' + name;\n",
}
NODE_APP = "const greeter = require('greeter');\nexports.welcome = (name) => greeter.greet(name) + '!';\n"
NODE_TESTS = (
    "const test = require('node:test');\nconst assert = require('node:assert');\n"
    "const { welcome } = require('./app');\n"
    "test('welcome', () => {\n  assert.equal(welcome('Ann'), 'Hello Ann!');\n});\n"
)


def package_json(dependencies, **more):
    fields = {"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}, "dependencies": dependencies}
    return json.dumps(fields | more, indent=2)


def tarball(version):
    data = io.BytesIO()
    files = {"package.json": json.dumps({"name": "greeter", "version": version}), "index.js": NODE_LIBRARY[version]}
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


@pytest.fixture
def node_app(project, monkeypatch):
    for name in ("offline", "audit", "fund", "update_notifier"):
        monkeypatch.setenv(f"npm_config_{name}", str(name == "offline").lower())
    tarballs = {f"vendor/greeter-{version}.tgz": tarball(version) for version in NODE_LIBRARY}
    return project.write({".gitignore": "node_modules\n", "app.js": NODE_APP, "app.test.js": NODE_TESTS, **tarballs})


NODE_LOCKS = {
    "package-lock.json": '{"packages": {"": {"version": "1.0.0"}, "node_modules/greeter": {"version": "VERSION"}}}',
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n\npackages:\n\n  greeter@VERSION:\n    resolution: {integrity: x}\n",
    "yarn.lock": 'greeter@^1.0.0, greeter@^1:\r\n  version "VERSION"\r\n',
    "bun.lock": '{\n  "packages": {\n    "greeter": ["greeter@VERSION", "", {}, "x"],\n  }\n}\n',
}


@needs("node")
@pytest.mark.parametrize("lock", NODE_LOCKS)
def test_a_node_lock_that_moves_needs_evidence(node_app, lock):
    installed = {"node_modules/greeter/index.js": NODE_LIBRARY["1.0.0"]}
    installed["node_modules/greeter/package.json"] = '{"name": "greeter", "version": "1.0.0"}'
    manifest = package_json({"greeter": "^1.0.0"})
    node_app.commit({**installed, "package.json": manifest, lock: NODE_LOCKS[lock].replace("VERSION", "1.0.0")})

    with_a_linter = package_json({"greeter": "^1.0.0"}, devDependencies={"eslint": "^9"})
    assert node_app.check({"package.json": with_a_linter})["tests:pass"].state == "verified"
    result = node_app.check({"package.json": manifest, lock: NODE_LOCKS[lock].replace("VERSION", "1.2.0")})
    assert result.verdict == "needs_evidence", result
    assert "1.2.0" in result["tests:pass"].reason


@needs("npm")
def test_only_leave_lets_the_projects_own_command_install(node_app):
    scripts = {"test": "npm install --no-save ./vendor/greeter-1.0.0.tgz && node --test"}
    node_app.commit({"package.json": package_json({}, scripts=scripts), "app.js": NODE_APP.replace("!", "?")})
    assert node_app.check({"app.js": NODE_APP}).verdict == "needs_evidence"
    assert node_app.check_untouched(install=True).verdict == "ready"


def npm_install(project, version, *options, **more):
    project.write({"package.json": package_json({"greeter": f"file:vendor/greeter-{version}.tgz"}, **more)})
    subprocess.run(["npm", "install", *options], cwd=project.root, check=True, capture_output=True)


@needs("npm")
@pytest.mark.parametrize("in_sandbox", [False, True])
def test_npm_installs_for_each_side_without_the_users_tokens(node_app, monkeypatch, in_sandbox):
    if in_sandbox and sandbox.obstacle():
        pytest.skip(sandbox.obstacle())
    scripts = {"test": "node --test", "postinstall": 'test -z "$NPM_TOKEN"'}
    npm_install(node_app, "1.0.0", scripts=scripts)
    node_app.commit()
    fresh = Project(node_app.root.with_name("fresh"))
    fresh.git("pull", "-q", node_app.root)
    for checkout in (node_app, fresh):
        npm_install(checkout, "2.0.0", "--package-lock-only", scripts=scripts)
    monkeypatch.setenv("NPM_TOKEN", noise(30))

    assert asks_to_install(node_app.check(sandbox=in_sandbox))
    broken = node_app.check_untouched(install=True, sandbox=in_sandbox)
    assert "greet is not a function" in broken.one("tests.failing").message
    mended = fresh.check_untouched({"app.js": NODE_APP.replace(".greet", ".hail")}, install=True, sandbox=in_sandbox)
    assert mended["tests:pass"].state == "verified", mended
