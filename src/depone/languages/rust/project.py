"""The commands of a Rust crate."""

from collections.abc import Iterator

from depone.languages.manifests import Folder, customary
from depone.languages.models import Command


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield Cargo's customary commands."""
    yield from customary(install="cargo fetch", build="cargo build", test="cargo test", lint="cargo clippy")
