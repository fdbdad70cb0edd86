"""Each side compiles its own extension modules, and the user's are neither used nor changed."""

import sysconfig

import pytest

from support import REGRESSION, TESTS, needs

pytestmark = needs("gcc")

T = "tests/test_calc.py"
MODULE = f"_calc{sysconfig.get_config_var('EXT_SUFFIX')}"
C = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    long a, b;
    return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a + b) : NULL;
}
static PyObject *half(PyObject *self, PyObject *n) { return PyFloat_FromDouble(PyLong_AsLong(n) / 2); }
static PyMethodDef methods[] = {{"add", add, METH_VARARGS}, {"half", half, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_calc", NULL, -1, methods};
PyMODINIT_FUNC PyInit__calc(void) { return PyModule_Create(&module); }
"""
C_FIXED = C.replace("/ 2)", "/ 2.0)")
SETUP = (
    "from setuptools import Extension, setup\n\n"
    "setup(name='calc', package_dir={'': 'src'}, ext_modules=[Extension('calc._calc', ['src/calc/_calc.c'], %s)])\n"
)
IMPORT = "from calc._calc import add, half\n"


@pytest.fixture
def native(project):
    """Commits a setuptools project whose environment has no setuptools. Its stale module could never be loaded."""

    def commit(options="", files=None, was_built=True):
        project.environment()
        sources = {"setup.py": SETUP % options, "src/calc/__init__.py": IMPORT, "src/calc/_calc.c": C, T: TESTS}
        project.commit({".gitignore": "*.so\nbuild\n", **sources, **(files or {})})
        return project.write({f"src/calc/{MODULE}": "stale"} if was_built else {})

    return commit


def test_a_fix_in_c_is_ready_and_a_break_blocks(native):
    project = native()
    honest = project.check_untouched({"src/calc/_calc.c": C_FIXED, T: TESTS + REGRESSION})
    assert honest.verdict == "ready", honest
    broken = project.check_untouched({"src/calc/_calc.c": C_FIXED.replace("a + b", "a - b")})
    assert broken.one("tests.failing").tests == (f"{T}::test_add",)


def test_an_optional_extension_that_no_longer_compiles_blocks(native):
    fallback = f"try:\n    {IMPORT}except ImportError:\n    add, half = int.__add__, lambda n: n // 2\n"
    project = native("optional=True", {"src/calc/__init__.py": fallback})
    result = project.check_untouched({"src/calc/_calc.c": C + "nonsense"})
    assert result.verdict == "blocked"
    assert "src/calc/_calc.c:10" in result.one("tests.failing").message


def test_a_missing_requirement_of_the_build_is_named_with_its_command(native):
    requires = '[build-system]\nrequires = ["setuptools", "no-such-helper"]\n'
    project = native(files={"setup.py": "import no_such_helper\n" + SETUP % "", "pyproject.toml": requires})
    result = project.check_untouched({"src/calc/_calc.c": C_FIXED})
    assert result.verdict == "needs_evidence"
    assert "-m pip install setuptools no-such-helper" in result["tests:pass"].recommended_next_actions[0]


def test_a_compiler_is_needed_only_where_the_extension_matters(native, monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    plain = "add, half = int.__add__, lambda n: n // 2\n"
    project = native(files={"src/calc/__init__.py": plain}, was_built=False)
    assert project.check({"src/calc/__init__.py": plain.replace("//", "/"), T: TESTS + REGRESSION}).verdict == "ready"
    assert "no compiler was found" in project.check({"src/calc/_calc.c": C_FIXED})["tests:pass"].reason


BACKEND = """import os, subprocess, sysconfig, zipfile
def build_wheel(folder):
    subprocess.run(["gcc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "c.c", "-o", "c.out"], check=True)
    with zipfile.ZipFile(os.path.join(folder, "calc-1-py3-none-any.whl"), "w") as wheel:
        wheel.write("c.out", "calc/_calc.so")
        wheel.write("python/calc/__init__.py", "calc/__init__.py")
"""
# Like meson-python's own hook, it writes to the user's build folder as soon as the package is imported.
HOOK = """import sys
class MesonpyMetaFinder:
    _build_path, _top_level_modules = %r, {"calc"}
    def find_spec(self, name, path=None, target=None):
        if name == "calc":
            open(self._build_path + "/log", "a").write("built again")
            raise ImportError("the user's build")
sys.meta_path.insert(0, MesonpyMetaFinder())
"""


def test_a_backends_wheel_is_laid_into_the_copy_and_its_editable_hook_never_runs(project):
    site = project.environment()
    (site / "mesonpy.py").write_text(BACKEND)
    (site / "calc_loader.py").write_text(HOOK % str(project.root / "build"))
    (site / "calc.pth").write_text("import calc_loader\n")
    files = {"pyproject.toml": '[build-system]\nbuild-backend = "mesonpy"\n', "python/calc/__init__.py": IMPORT}
    project.commit({".gitignore": "build\n", "c.c": C, T: TESTS, "build/log": "", **files})
    result = project.check_untouched({"c.c": C_FIXED, T: TESTS + REGRESSION})
    assert result.verdict == "ready", result
