"""The test settings in composer.json."""

import json
import re

from depone.languages.formats import KeyedFormat, Keys, MixedFormat, Table
from depone.languages.php import composer

_ABOUT_TESTS = re.compile(r"test|phpunit|\bpest\b")


def _is_test_setting(keys: Keys, value: object) -> bool:
    if keys == ("autoload-dev",):
        return True
    is_script = len(keys) == 2 and keys[0] == "scripts"
    return is_script and bool(_ABOUT_TESTS.search(f"{keys[1]} {value}"))


def _write(settings: Table) -> str:
    return json.dumps(settings, indent=4) + "\n"


FORMATS: dict[str, MixedFormat] = {"composer.json": KeyedFormat(composer.read, _write, _is_test_setting)}
