"""Reads Maven's pom.xml: its modules, and which of its settings are about the tests."""

import html
import posixpath
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from depone.languages.nested import Piece

_TEST_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
_TEST_ELEMENTS = ("testSourceDirectory", "testResources", "testExcludes", "testIncludes")
# Surefire reads these properties. The others here give the versions of the tests' own dependencies.
TEST_PROPERTY = re.compile(
    r"test|groups|excludedGroups|argLine|skip(Exec|\w*Tests|ITs)|(maven\.test|it\.test|test)[.-].*"
    r"|.*\b(surefire|failsafe|junit\d?|jupiter|testng|mockito|assertj|hamcrest)\b.*"
)


def modules(text: str) -> list[str]:
    """Return the folders of the modules that a POM lists, as seen from its own."""
    try:
        root = _parse(text)
    except ValueError:
        return []
    listed = [(module.text or "").strip() for module in root.iterfind(".//modules/module")]
    return [posixpath.normpath(module.removesuffix("pom.xml")) for module in listed]


def read(text: str) -> Sequence[Piece]:
    """Return the pieces of a POM. Raises ValueError if it is not XML."""
    if not text.strip():
        return []
    return [_piece(_parse(text), "")]


def _parse(text: str) -> Element:
    try:
        root = ElementTree.fromstring(text.removeprefix("\ufeff"))
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _piece(element: Element, parent: str) -> Piece:
    # Maven needs neither the namespace nor the address of its schema.
    attributes = [f' {name}="{html.escape(value)}"' for name, value in element.items() if not name.startswith("{")]
    opening = f"<{element.tag}{''.join(attributes)}>"
    closing = f"</{element.tag}>"
    is_test = _is_test_setting(element, parent)
    text = (element.text or "").strip()
    if text:
        return Piece(opening + html.escape(text, quote=False) + closing, is_test)

    children = tuple(_piece(child, element.tag) for child in element)
    label = element.findtext("artifactId") or element.findtext("id") or ""
    if not parent:
        # The project stays the same one when it is renamed.
        label = ""
    return Piece(opening, is_test, children, closing, label)


def _is_test_setting(element: Element, parent: str) -> bool:
    if parent == "properties":
        return bool(TEST_PROPERTY.fullmatch(element.tag))
    if element.tag == "plugin":
        return element.findtext("artifactId", "").strip() in _TEST_PLUGINS
    if element.tag == "dependency":
        return element.findtext("scope", "").strip() == "test"
    if element.tag == "execution":
        return element.findtext("id", "").strip() == "default-testCompile"
    return element.tag in _TEST_ELEMENTS
