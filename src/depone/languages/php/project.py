"""The commands of a PHP package."""

from collections.abc import Iterator

from depone.languages.manifests import Folder, customary, declared, named
from depone.languages.models import Command
from depone.languages.php import composer


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the command that installs a package, its scripts, and PHP's customary test command."""
    source = folder.at("composer.json")
    yield declared("install", "composer install", source)
    yield from named(composer.section(folder.text("composer.json"), "scripts"), "composer run", source)
    yield from customary(test="vendor/bin/phpunit")
