"""Tells what an ignored file is, from its name: compiled, other code, or something that every copy may borrow."""

import posixpath
import re

from depone.languages.roles import PROGRAM_SUFFIXES

_OUTPUT_FOLDER = re.compile(r"_?(dist|build)([-_.]\w+)?|builddir|cmake-build-.*|libs?|out|output|esm?|cjs|umd")
_COMPILED = re.compile(r".*\.(so(\.\d+)*|o|obj|lo|a|pyd|dylib|dll|node|class)")
_INSTALLED = re.compile(
    r"(^|/)(node_modules|vendor|third[-_]party|bower_components|jspm_packages|__pypackages__|site-packages|Pods|deps"
    r"|\.(yarn|bundle|eggs|pnp\.[^/]*|pnpm-store|pixi|conda|direnv|gradle|m2|terraform)|[^/]*\.(egg|dist)-info)(/|$)"
)
# Packaging writes these from Git's tags, and people write those for their own machine.
_VERSION = re.compile(r"_*(scm_|git_?)?(version|about|revision)(_info)?_*\.\w+", re.IGNORECASE)
_LOCAL_SETTINGS = re.compile(
    r"(^|/)([^/]*[._-])?(local|settings?|config|conf|secrets?|env|environment|credentials)([._-][^/]*|/[^/]*)$",
    re.IGNORECASE,
)
_GENERATED_NAME = re.compile(r"_pb2(_grpc)?\.py$|[._]pb\.\w+$|(^|[/._-])(gen|generated|codegen)([/._-]|$)")


def is_output_folder(path: str) -> bool:
    """Return whether a folder has a name that builds usually write to."""
    return _OUTPUT_FOLDER.fullmatch(posixpath.basename(path)) is not None


def is_compiled(path: str) -> bool:
    return _COMPILED.fullmatch(posixpath.basename(path)) is not None


def is_code(path: str) -> bool:
    """Return whether a file is a program, or a part of one."""
    return path.endswith((*PROGRAM_SUFFIXES, ".wasm", ".jar")) or is_compiled(path)


def is_installed(path: str) -> bool:
    """Return whether a path belongs to other people's packages, or to the record of an install."""
    return _INSTALLED.search(path) is not None


def is_local(path: str) -> bool:
    """Return whether a file only holds a version number, or the settings of one machine."""
    name = posixpath.basename(path)
    return name.startswith(".env") or bool(_VERSION.fullmatch(name) or _LOCAL_SETTINGS.search(path))


def has_generated_name(path: str) -> bool:
    return _GENERATED_NAME.search(path) is not None
