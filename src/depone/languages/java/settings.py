"""The test settings in the build files of Maven and Gradle."""

from collections.abc import Sequence

from depone.languages.formats import MixedFormat
from depone.languages.java import gradle_script, pom
from depone.languages.nested import NestedFormat, Piece


def _read_options(text: str) -> Sequence[Piece]:
    """Return the options in .mvn/maven.config, which Maven adds to every command line."""
    pieces = []
    for option in text.split():
        name = option.removeprefix("-D").partition("=")[0]
        pieces.append(Piece(option, is_test=bool(pom.TEST_PROPERTY.fullmatch(name))))
    return pieces


FORMATS: dict[str, MixedFormat] = {
    "pom.xml": NestedFormat(pom.read),
    "maven.config": NestedFormat(_read_options),
    "build.gradle": NestedFormat(gradle_script.read),
    "build.gradle.kts": NestedFormat(gradle_script.read),
}
