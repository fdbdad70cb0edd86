import json

import pytest

from support import PYPROJECT

PYTHON = {"pyproject.toml": PYPROJECT, "shop/__init__.py": ""}
NODE = {"package.json": json.dumps({"name": "shop", "devDependencies": {"@scope/kit": "1"}})}
GO = {"go.mod": "module example.com/shop\n\nrequire example.org/kit v1.0.0\n"}
YAML = {"shop/a.py": "import yaml\n"}


def declaring(text):
    return PYTHON | {"pyproject.toml": PYPROJECT + text}


@pytest.mark.parametrize(
    ("base", "change", "package"),
    [
        (PYTHON, YAML, "yaml"),
        (PYTHON, {"shop/a.py": "def load():\n    from dateutil.parser import parse\n"}, "dateutil"),
        (declaring('description = "Reads yaml"\n'), YAML, "yaml"),
        (declaring('[dependency-groups]\ndev = ["PyYAML"]\n'), YAML, "yaml"),
        (PYTHON, {"tests/test_a.py": "import freezegun\n"}, "freezegun"),
        (NODE, {"a.ts": "import chunk from 'lodash/chunk';\n"}, "lodash"),
        (NODE, {"a.cjs": "const x = require('@scope/other');\n"}, "@scope/other"),
        (GO, {"a.go": 'package a\n\nimport "example.org/other"\n'}, "example.org/other"),
    ],
)
def test_an_undeclared_package_asks_for_a_look(project, base, change, package):
    result = project.commit(base).read(change)
    assert (result.verdict, f"`{package}`" in result.one("imports.undeclared").message) == ("attention", True)


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (declaring('dependencies = ["PyYAML>=6"]\n'), YAML),
        (declaring('optional-dependencies.all = ["pyyaml"]\n'), YAML),
        (declaring('[dependency-groups]\ndev = ["PyYAML"]\n'), {"tests/test_a.py": "import yaml\nimport pytest\n"}),
        ({"requirements.txt": "\ufeffPillow==10\r\n"}, {"a.py": "from PIL import Image\n"}),
        (PYTHON, YAML | declaring('dependencies = ["pyyaml"]\n')),
        (PYTHON | YAML, {"shop/b.py": "import yaml\n"}),
        (PYTHON, {"shop/a.py": "try:\n    import yaml\nexcept ImportError:\n    yaml = None\n"}),
        (PYTHON, {"shop/a.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import yaml\n"}),
        (PYTHON, {"shop/a.py": "import os, shop.b\nfrom . import b\n", "shop/b.py": ""}),
        (PYTHON, {"run.py": '# /// script\n# dependencies = ["rich"]\n# ///\nimport rich\n'}),
        ({"README.md": ""}, YAML),
        (NODE, {"a.ts": "import 'node:fs';\nimport 'path';\nimport '@scope/kit/x';\nimport type { A } from 'b';\n"}),
        (NODE, {"a.js": "try { require('fsevents'); } catch {}\n"}),
        (
            NODE | {"tsconfig.json": '{"compilerOptions": {"paths": {"@app/*": ["src/*"]}}}'},
            {"a.ts": "import '@app/b';\n"},
        ),
        (GO, {"a.go": 'package a\n\nimport (\n\t"fmt"\n\t"example.org/kit/x"\n\t"example.com/shop/b"\n)\n'}),
    ],
)
def test_a_declared_or_optional_package_is_left_alone(project, base, change):
    assert project.commit(base).read(change).all("imports.undeclared") == []


def test_the_environment_says_which_package_has_a_module(project):
    site = project.environment(with_pytest=False)
    project.write({site / "odd_name-1.dist-info/RECORD": "quux/__init__.py,,\n"})
    project.commit(declaring('dependencies = ["Odd.Name"]\n'))
    assert project.read({"shop/a.py": "import quux\n"}).all("imports.undeclared") == []


@pytest.mark.parametrize(
    ("base", "change", "file"),
    [
        (PYTHON, {"shop/a.py": "from lib.helper import f\n", "lib/helper.py": ""}, "lib/helper.py"),
        (PYTHON, {"shop/a.py": "from .lib import helper\n", "shop/lib/helper.py": ""}, "shop/lib/helper.py"),
        (PYTHON, {"shop/a.py": "from shop import local\n", "shop/local.py": ""}, "shop/local.py"),
        (NODE, {"src/a.ts": "import { f } from './lib/helper.js';\n", "src/lib/helper.ts": ""}, "src/lib/helper.ts"),
        (NODE, {"a.js": "require('./local.json');\n", "local.json": "{}"}, "local.json"),
        (GO, {"a.go": 'package a\n\nimport "example.com/shop/lib"\n', "lib/b.go": "package lib\n"}, "lib/b.go"),
        (GO, {"a.go": "package a\n\nvar A = helper()\n", "local.go": "package a\n\nfunc helper() {}\n"}, "local.go"),
    ],
)
def test_an_import_of_an_ignored_file_names_that_file(project, base, change, file):
    result = project.commit(base | {".gitignore": "lib/\nlocal.*\n"}).read(change)
    assert (result.verdict, result.rules) == ("attention", {"imports.ignored_file"})
    assert f"{file}, which .gitignore:" in result.one("imports.ignored_file").message

    project.git("add", "--force", file)
    assert project.read().rules == set()


def test_a_file_that_is_taken_out_of_git_is_missed_by_its_old_importers(project):
    project.commit(PYTHON | {"shop/a.py": "from shop.local import f\n", "shop/local.py": "f = 1\n"})
    project.git("rm", "--cached", "shop/local.py")
    assert project.read({".gitignore": "local.py\n"}).one("imports.ignored_file").path == "shop/a.py"


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (PYTHON | {"Makefile": "shop/local.py:\n\tgen\n"}, {"shop/a.py": "import shop.local\n", "shop/local.py": ""}),
        (PYTHON, {"shop/a.py": "import shop.local\n", "shop/local.py": "# Generated by a tool. Do not edit.\n"}),
        (PYTHON, {"shop/a.py": "try:\n    import shop.local\nexcept ImportError:\n    pass\n", "shop/local.py": ""}),
        (
            NODE | {"tsconfig.json": '{"compilerOptions": {"outDir": "lib"}}'},
            {"a.js": "require('./lib');\n", "lib/index.js": ""},
        ),
    ],
)
def test_an_ignored_file_that_is_built_or_optional_is_left_alone(project, base, change):
    assert project.commit(base | {".gitignore": "lib/\nlocal.*\n"}).read(change).rules == set()
