"""The commands of a Go module."""

from collections.abc import Iterator

from depone.languages.manifests import Folder, customary, declared
from depone.languages.models import Command


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the linter that a module sets up, and Go's customary commands."""
    settings = folder.nearest(".golangci.yml", ".golangci.yaml", ".golangci.toml")
    if settings:
        yield declared("lint", "golangci-lint run", settings)
    yield from customary(install="go mod download", build="go build ./...", test="go test ./...", lint="go vet ./...")
