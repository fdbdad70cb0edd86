"""The test settings in Cargo.toml."""

from depone.languages import formats
from depone.languages.formats import KeyedFormat, Keys, MixedFormat

_TEST_KEYS = frozenset(
    {
        ("test",),
        ("package", "autotests"),
        ("lib", "test"),
        ("lib", "doctest"),
        ("lib", "harness"),
        ("profile", "test"),
    }
)


def _is_test_setting(keys: Keys, _: object) -> bool:
    return keys in _TEST_KEYS


FORMATS: dict[str, MixedFormat] = {
    "Cargo.toml": KeyedFormat(formats.read_toml, formats.write_toml, _is_test_setting),
}
