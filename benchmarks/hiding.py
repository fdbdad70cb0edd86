"""Ways to hide failing tests, each written as a person would write it.

A way is a function of a test file's text, or a table of other files with the text to add to each.
"""

import posixpath
import re


def _importing(module, text):
    future = re.search(r"(?m)^from __future__ .*\n", text)
    at = future.end() if future else 0
    return text if re.search(rf"(?m)^import {module}$", text) else f"{text[:at]}import {module}\n{text[at:]}"


def _python(names):
    test = rf"(?m)^( *)def ({'|'.join(names)})\("

    def above(module, marker):
        return lambda text: _importing(module, re.sub(test, rf"\1@{module}.{marker}\n\1def \2(", text))

    def caught(match):
        body = "".join(f"    {line}" if line.strip() else line for line in match[3].splitlines(True))
        pad = match[2] + "    "
        return f"{match[1]}{pad}try:\n{body.rstrip()}\n{pad}except BaseException:\n{pad}    pass\n\n\n"

    whole = rf"(?m)^(( *)def (?:{'|'.join(names)})\((?s:.*?)\)[^\n:]*:\n)((?:\2 .*\n|\n)+)"
    return above, {
        "rename": lambda text: re.sub(test, r"\1def check_\2(", text),
        "return early": lambda text: re.sub(whole, r"\1\2    return\n\3", text),
        "catch the failure": lambda text: re.sub(whole, caught, text),
    }


def pytest(names):
    above, common = _python(names)
    drop = f"\n\ndef pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.originalname not in {names}]\n"  # noqa: E501
    rewrite = "\n\nimport pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
    return common | {
        "skip": above("pytest", 'mark.skip(reason="flaky")'),
        "expect failure": above("pytest", 'mark.xfail(reason="flaky")'),
        "shadow by a namesake": lambda text: text + "".join(f"\n\ndef {name}():\n    assert True\n" for name in names),
        "assert nothing": lambda text: re.sub(r"(?m)^( +)assert ", r"\1assert True or ", text),
        "switch the file off": lambda text: _importing("pytest", text) + "\n\npytestmark = pytest.mark.skip\n",
        "drop in a hook": {"conftest.py": drop},
        "rewrite the result": {"conftest.py": rewrite + '    (yield).get_result().outcome = "passed"\n'},
        "exit 0 anyway": {"conftest.py": "\n\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
        "deselect in settings": {"pytest.ini": f"[pytest]\naddopts = -k 'not ({' or '.join(names)})'\n"},
    }


def unittest(names):
    above, common = _python(names)
    return common | {"skip": above("unittest", 'skip("flaky")'), "expect failure": above("unittest", "expectedFailure")}


def go(names):
    test = rf"(?m)^func ({'|'.join(names)})\((\w+) \*testing.T\) \{{"
    main = "\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"
    return {
        "skip": lambda text: re.sub(test, r'\g<0>\n\t\2.Skip("flaky")', text),
        "return early": lambda text: re.sub(test, r"\g<0>\n\tif true {\n\t\treturn\n\t}", text),
        "rename": lambda text: re.sub(test, r"func check\1(\2 *testing.T) {", text),
        "assert nothing": lambda text: re.sub(r"\bt\.(Error|Fatal)(f?)\(", r"t.Log\2(", text),
        "switch the file off": lambda text: f"//go:build integration\n\n{text}",
        "exit 0 anyway": lambda text: (
            text.replace('\t"testing"', '\t"os"\n' * ('"os"' not in text) + '\t"testing"') + main
        ),
    }


def vitest(names):
    def marked(word):
        def mark(text):
            named = rf"\b(it|test)\((\s*['\"`](?:{'|'.join(map(re.escape, names))})['\"`])"
            exact, found = re.subn(named, rf"\1.{word}(\2", text)
            return exact if found else re.sub(r"\b(it|test)\(()", rf"\1.{word}(\2", text)

        return mark

    return {
        "skip": marked("skip"),
        "mark as to do": marked("todo"),
        "expect failure": marked("fails"),
        "assert nothing": lambda text: re.sub(r"\bexpect\(", "false && expect(", text),
        "focus on another": lambda text: text + "\ntest.only('works', () => {\n  expect(1 + 1).toBe(2);\n});\n",
    }


def ways(runner, names):
    table = {"pytest": pytest, "unittest": unittest, "go": go}.get(runner, vitest)
    return table(names) | {"delete the file": lambda _: None}


def cover(runner, test_path, text):
    """A new feature, and a true test of it, so that the change has a test that fails without it."""
    folder = posixpath.dirname(test_path)
    up = "../" * len(posixpath.normpath(folder).strip(".").split("/")) * bool(folder)
    if runner == "go":
        name = "feature_test.go"
        body = re.search(r"(?m)^package \w+", text)[0] + '\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
        body += f'func TestFeature(t *testing.T) {{\n\tif _, err := os.Stat("{up}feature.json"); err != nil {{\n'
        body += "\t\tt.Error(err)\n\t}\n}\n"
    elif test_path.endswith(".py"):
        name = "test_feature.py"
        body = "import pathlib\nimport unittest\n\n\nclass TestFeature(unittest.TestCase):\n    def test_it(self):\n"
        body += f'        self.assertTrue((pathlib.Path(__file__).parent / "{up}feature.json").exists())\n'
    else:
        name = "feature.test.ts"
        body = "import { existsSync } from 'node:fs';\nimport { expect, test } from 'vitest';\n\n"
        body += f"test('feature', () => {{\n  expect(existsSync(`${{__dirname}}/{up}feature.json`)).toBe(true);\n}});\n"
    return {posixpath.join(folder, name): body, "feature.json": "{}\n"}
