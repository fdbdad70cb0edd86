"""The test settings in pyproject.toml and setup.cfg."""

import re

from depone.languages import formats
from depone.languages.formats import KeyedFormat, Keys, MixedFormat

# A plug-in's own table, such as `pytest_env` or `pytest-watcher`, counts with its tool.
_TEST_TOOL = re.compile(r"(pytest|coverage|tox|testenv|test)(?![a-z0-9])")


def _is_test_table(keys: Keys, _: object) -> bool:
    return len(keys) == 2 and keys[0] == "tool" and bool(_TEST_TOOL.match(keys[1]))


def _is_test_section(keys: Keys, _: object) -> bool:
    section = keys[0].strip().removeprefix("tool:")
    return bool(_TEST_TOOL.match(section))


FORMATS: dict[str, MixedFormat] = {
    "pyproject.toml": KeyedFormat(formats.read_toml, formats.write_toml, _is_test_table),
    "setup.cfg": KeyedFormat(formats.read_ini, formats.write_ini, _is_test_section),
}
