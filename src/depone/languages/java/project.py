"""The commands of a Maven or Gradle project."""

from collections.abc import Iterator

from depone.languages.manifests import Folder, customary
from depone.languages.models import Command


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the build tool's customary commands."""
    if folder.has("pom.xml"):
        tool = _wrapper(folder, "mvnw") or "mvn"
        yield from customary(install=f"{tool} dependency:resolve", build=f"{tool} package", test=f"{tool} test")
    else:
        tool = _wrapper(folder, "gradlew") or "gradle"
        yield from customary(build=f"{tool} build", test=f"{tool} test", lint=f"{tool} check")


def _wrapper(folder: Folder, name: str) -> str | None:
    """Return the way from a folder to the nearest wrapper script with a name."""
    path = folder.nearest(name)
    if path is None:
        return None
    levels_up = folder.at("").count("/") - path.count("/")
    if levels_up == 0:
        return f"./{name}"
    return "../" * levels_up + name
