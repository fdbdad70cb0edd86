import configparser
import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages import formats, settings
from support import CALC

PROJECT = '[project]\nname = "a"\n'
SPELLINGS = [
    '[tool.pytest.ini_options]\naddopts = "%s"\n',
    '[tool]\npytest.ini_options.addopts = "%s"\n',
    '[tool]\npytest = { ini_options = { addopts = "%s" } }\n',
    "[ 'tool' . \"pytest\" ]  # Why.\nini_options.addopts = '''%s'''\n",
    '[tool."py\\u0074est".ini_options]\r\n"addopts" = "%s"\r\n',
    '[tool]\npytest = {\n  ini_options.addopts = "%s",\n}\n',
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_toml_setting_is_the_same_setting(spelling):
    old, new = PROJECT + SPELLINGS[0] % "-q", "\ufeff" + PROJECT + spelling % "-k other"
    assert settings.test_part("pyproject.toml", old) == settings.test_part("pyproject.toml", spelling % "-q")
    assert settings.test_part("pyproject.toml", old) != settings.test_part("pyproject.toml", new)
    assert settings.only_tests_differ("pyproject.toml", old, new)
    assert tomllib.loads(settings.blend("pyproject.toml", new, old)) == tomllib.loads(old)


@pytest.mark.parametrize(
    ("path", "text", "is_about_tests"),
    [
        ("pyproject.toml", 'tool.pytest.addopts = ["-x"]\n', True),
        ("pyproject.toml", "[tool.pytest_env]\nA = 1\n", True),
        ("pyproject.toml", '[project]\nreadme = """\n[tool.pytest]\n"""\n', False),
        ("pyproject.toml", "[dependency-groups]\ntest = ['pytest']\n", False),
        ("pyproject.toml", "[tool.pytest\n", True),
        ("setup.cfg", "[tool:pytest] ; Why.\naddopts = -k 100%\n", True),
        ("setup.cfg", "[metadata]\nname = a\x0c[tool:pytest]\x0caddopts = -x\n", True),
        ("setup.cfg", "[metadata]\nsummary = a\n  [tool:pytest]\n", False),
        ("Cargo.toml", "lib.doctest = false\n", True),
        ("Cargo.toml", "package = { autotests = false }\n", True),
        ("Cargo.toml", "[[test]]\nname = 'a'\nharness = false\n", True),
        ("Cargo.toml", "[lib]\nname = 'a'\n", False),
        ("package.json", '\ufeff{"j\\u0065st": {"bail": 1}}', True),
        ("package.json", '{"scripts": {"up": "npm i a@latest"}}', False),
        ("vite.config.ts", "export default { 'test': { exclude: ['a'] } }", True),
        ("vite.config.ts", "const test = load();\nexport default { test }", True),
        ("vite.config.js", "config.test = {};", True),
        ("vite.config.js", "// test: no\nexport default { a: /x/.test(b) }", False),
    ],
)
def test_what_is_a_test_setting(path, text, is_about_tests):
    assert bool(settings.test_part(path, text)) == is_about_tests


WORDS = st.text("ab .\"'\\\n#=[文", max_size=4)
VALUES = st.recursive(
    WORDS | st.integers(-9, 9) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@given(VALUES, VALUES, VALUES, VALUES)
def test_a_toml_blend_holds_the_build_of_one_file_and_the_tests_of_the_other(a, b, c, d):
    code = formats.write_toml({"tool": {"ruff": a, "pytest": b, "coverage": b}})
    tests = formats.write_toml({"project": c, "tool": {"pytest": d}})
    assert tomllib.loads(settings.blend("pyproject.toml", code, tests)) == {"tool": {"ruff": a, "pytest": d}}


def test_an_ini_blend_keeps_letter_case_percent_signs_and_lists():
    template = "[DEFAULT]\nA = {0}\n[options]\nPackages =\n  a\n  {0}\n[tool:pytest]\nlog_format = %({0})s\n"
    blended = configparser.RawConfigParser()
    blended.optionxform = str
    blended.read_string(settings.blend("setup.cfg", template.format("code"), template.format("tests")))
    assert dict(blended["options"]) == {"A": "code", "Packages": "\na\ncode"}
    assert blended["tool:pytest"]["log_format"] == "%(tests)s"


@given(
    st.sampled_from(["pyproject.toml", "setup.cfg", "package.json", "Makefile"]),
    st.lists(st.sampled_from(["[tool]", "[tool:pytest]", "tool", "pytest", "test:", *'=1.{}[]"\n\t ']), max_size=8),
)
def test_any_text_can_be_blended_and_keeps_its_test_settings(path, pieces):
    text = "".join(pieces)
    assert settings.test_part(path, settings.blend(path, "", text)) == settings.test_part(path, text)


def test_a_file_that_cannot_be_read_goes_with_the_tests():
    readable = json.dumps({"main": "a"})
    assert settings.blend("package.json", "{", readable) == readable
    assert not settings.only_tests_differ("package.json", "{", "{{")


def test_a_broken_test_that_a_dotted_key_deselects_blocks(project):
    old = PROJECT + '[tool]\npytest.ini_options.pythonpath = ["."]\n'
    project.calc({"pyproject.toml": old})
    new = old + "pytest.ini_options.addopts = \"-k 'not add'\"\n"
    assert project.check({"pyproject.toml": new, "calc.py": CALC.replace("a + b", "a - b")}).verdict == "blocked"
