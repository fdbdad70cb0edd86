"""The commands of a CMake project."""

import re
from collections.abc import Iterator

from depone.languages.manifests import Folder, customary
from depone.languages.models import Command


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield CMake's customary commands. A folder that only adds to the project above it has none."""
    if re.search(r"^\s*project\s*\(", folder.text("CMakeLists.txt"), re.I | re.M):
        yield from customary(build="cmake -B build && cmake --build build", test="ctest --test-dir build")
