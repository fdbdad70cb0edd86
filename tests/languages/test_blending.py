"""A blend has the code of one version of a file, and the inline tests of another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages.edits import blend, inline_outline

# For each function: the value that it returns, the value that its test expects if it has one, and its layout.
VERSIONS = st.dictionaries(
    st.sampled_from("abc"), st.tuples(st.integers(0, 2), st.none() | st.integers(0, 2), st.integers(0, 2)), min_size=1
)


def python(version):
    text = "# 邮费\n"
    for name, (value, expected, layout) in version.items():
        doc = "" if expected is None else f'"""é\n    >>> {name}()\n    {expected}\n    """'
        if layout == 0:
            text += f"def {name}(): {doc}{'; ' * bool(doc)}return {value}\n"
        elif layout == 1:
            text += f"def {name}():\n    {doc}\n    @staticmethod\n    def inner(): ...\n    return {value}\n"
        else:
            text += f"if True:\n  async def {name}():\r\n    {doc}\r\n    return {value}\r\n"
    return text


def rust(version):
    text = "//! 邮费\n"
    for name, (value, expected, layout) in version.items():
        check = f"assert_eq!({name}(), {expected});"
        if expected is not None:
            text += f"/// é\n/// ```\n/// {check}\n/// ```\n"
        text += f"#[inline]\npub fn {name}() -> i32 {{ return {value}; }}\n"
        if expected is not None and layout:
            text += f"#[cfg(test)]\nmod of_{name} {{\n    #[test]\n    fn {name}_works() {{ {check} }}\n}}\n"
    return text


def checks_in(path, text):
    outline = inline_outline(path, text)
    assert outline.whole, text
    return {(test.name, test.code) for test in outline.definitions}


@pytest.mark.parametrize(("path", "write"), [("rates.py", python), ("src/rates.rs", rust)])
@given(code=VERSIONS, tests=VERSIONS)
def test_a_blend_takes_each_part_from_its_version(path, write, code, tests):
    tests = {name: parts for name, parts in tests.items() if name in code}
    blended = blend(path, write(code), write(tests))
    assert checks_in(path, blended) == checks_in(path, write(tests))
    returned = [line.partition("return ")[2] for line in blended.split("\n") if "return " in line]
    assert [int(value[0]) for value in returned] == [value for value, _, _ in code.values()]
    assert blend(path, write(code), write(code)) == write(code)


def test_a_module_of_tests_that_is_no_longer_compiled_is_put_back():
    old = "fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {}\n}\n"
    assert blend("src/lib.rs", old.replace("cfg(test)", "cfg(any())"), old) == old


@pytest.mark.parametrize("path", ["rates.py", "rates.rs"])
def test_a_file_that_does_not_parse_is_not_blended(path):
    assert blend(path, "fn (", "") == "fn ("
