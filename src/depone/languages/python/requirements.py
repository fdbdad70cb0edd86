"""Finds out whether a Python project declares the package that an import needs."""

import glob
import posixpath
import re
from collections.abc import Iterator

from depone.languages.formats import toml_or_nothing, value_at
from depone.languages.imports import Import, Project, folders_above
from depone.languages.roles import role_of

_MANIFEST = re.compile(r"pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|.*requirements.*\.(txt|in)")
_TOOL_SETTINGS = re.compile(r"tox\.ini|noxfile\.py")
_FOR_DEVELOPERS = re.compile(r"dev|test|lint|doc|typing")
_FOR_USERS = ("project.dependencies", "project.optional-dependencies", "tool.poetry.dependencies")
_FOR_TOOLS = (
    *("dependency-groups", "build-system.requires", "tool.poetry.group", "tool.poetry.dev-dependencies"),
    *("tool.hatch.envs", "tool.uv.dev-dependencies", "tool.pdm.dev-dependencies", "tool.pixi", "tool.tox"),
)
# The packages whose name cannot be guessed from that of their module, for when they are not installed.
_PACKAGE_BY_MODULE = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "attr": "attrs",
    "git": "gitpython",
    "Crypto": "pycryptodome",
    "MySQLdb": "mysqlclient",
    "fitz": "pymupdf",
    "pkg_resources": "setuptools",
    "rest_framework": "djangorestframework",
    "dns": "dnspython",
    "grpc": "grpcio",
    "google": "protobuf",
    "bson": "pymongo",
    "mpl_toolkits": "matplotlib",
}
_AFFIXES = re.compile(r"^(python-|py-?|django-)|(-python|-py|-binary|-client|-sdk|-headless|\d)+$")


def manifest_lacking(imported: Import, path: str, project: Project) -> str | None:
    """Return the manifest that should declare an import's package, or None if one does or the project has none."""
    manifests = _manifests_above(path, project)
    if not manifests:
        return None
    for_users: set[str] = set()
    for_tools = _names_in(_script_header(project.text(path)))
    for manifest in manifests:
        declared_for_users, declared_for_tools = _declared(manifest, project.text(manifest))
        for_users |= declared_for_users
        for_tools |= declared_for_tools

    declared = for_users
    # What is shipped must not need a package that only developers install.
    is_shipped = role_of(path) == "source" and _is_in_a_package(path, project)
    if not is_shipped:
        declared = for_users | for_tools
    module = imported.module.partition(".")[0]
    if is_among(module, declared) or declared & _installed_providers(module, path, project):
        return None
    return min(manifests, key=lambda manifest: not manifest.endswith("pyproject.toml"))


def _manifests_above(path: str, project: Project) -> list[str]:
    manifests = []
    for folder in folders_above(path):
        for file in project.files_in(folder):
            if _MANIFEST.fullmatch(posixpath.basename(file)):
                manifests.append(file)
        manifests.extend(project.files_in(posixpath.join(folder, "requirements")))
    # A pyproject.toml that only holds the settings of tools declares nothing.
    if not any(_declares_packages(file, project.text(file)) for file in manifests):
        return []
    tools = [file for file in project.files_in("") if _TOOL_SETTINGS.fullmatch(file)]
    return manifests + tools


def _declares_packages(path: str, text: str) -> bool:
    if path.endswith("pyproject.toml"):
        tables = toml_or_nothing(text)
        return "project" in tables or value_at(tables, "tool.poetry") is not None
    if path.endswith("setup.cfg"):
        return "[options" in text
    return True


def _declared(path: str, text: str) -> tuple[set[str], set[str]]:
    """Return the names that a manifest declares for the project's users, and those for its developers' tools."""
    if path.endswith("pyproject.toml"):
        tables = toml_or_nothing(text)
        for_users = {name for key in _FOR_USERS for name in _names_in_value(value_at(tables, key))}
        for_tools = {name for key in _FOR_TOOLS for name in _names_in_value(value_at(tables, key))}
        return for_users, for_tools
    names = _names_in(re.sub(r"(^|\s)#.*", "", text))
    name = posixpath.basename(path)
    if _FOR_DEVELOPERS.search(name) or _TOOL_SETTINGS.fullmatch(name):
        return set(), names
    return names, set()


def _names_in_value(value: object) -> Iterator[str]:
    """Yield the packages in a list of requirements, or in a table that has them as keys or in lists."""
    if isinstance(value, str):
        # An extra, as in `celery[redis]`, is usually named after the package that it brings.
        yield from _names_in(re.split(r"[<>=!~;@ ]", value.strip())[0])
    elif isinstance(value, list):
        for item in value:
            yield from _names_in_value(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(item, list):
                yield _normalised(key)
            yield from _names_in_value(item)


def _names_in(text: str) -> set[str]:
    return {_normalised(name) for name in re.findall(r"[A-Za-z][\w.-]*", text)}


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _script_header(text: str) -> str:
    """Return the block of comments in which a script declares its own packages."""
    return text.partition("# /// script")[2].partition("# ///")[0]


def _is_in_a_package(path: str, project: Project) -> bool:
    if re.search(r"(^|/)(scripts?|tools?|bench\w*|examples?|docs?|testing)[/.]|plugin", path):
        return False
    return posixpath.join(posixpath.dirname(path), "__init__.py") in project.paths


def is_among(module: str, declared: set[str]) -> bool:
    """Return whether some declared package is likely to provide a module."""
    wanted = {_normalised(module), _PACKAGE_BY_MODULE.get(module, "")} - {""}
    for package in declared:
        bare = _AFFIXES.sub("", package)
        # `google` is the module of `google-cloud-storage`, and `corsheaders` that of `django-cors-headers`.
        if wanted & {package, bare, bare.replace("-", ""), package.partition("-")[0]}:
            return True
    return False


def _installed_providers(module: str, path: str, project: Project) -> set[str]:
    """Return the packages in the project's environment that install a module."""
    installs_it = re.compile(rf"^{re.escape(module)}[/.]", re.MULTILINE)
    providers = set()
    for folder in folders_above(path):
        pattern = posixpath.join(glob.escape(folder), "*venv/lib/*/site-packages/*.dist-info/RECORD")
        for record in project.on_disk(pattern):
            if installs_it.search(project.text_on_disk(record)):
                providers.add(_normalised(record.split("/")[-2].partition("-")[0]))
    return providers
