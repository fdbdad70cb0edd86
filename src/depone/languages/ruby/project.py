"""The commands of a Ruby project."""

from collections.abc import Iterator

from depone.languages.manifests import Folder, customary, declared
from depone.languages.models import Command


def project_commands(folder: Folder) -> Iterator[Command]:
    """Yield the commands of the tools that a project sets up, and Ruby's customary ones."""
    yield declared("install", "bundle install", folder.at("Gemfile"))
    if folder.has(".rspec"):
        yield declared("test", "bundle exec rspec", folder.at(".rspec"))
    if folder.has(".rubocop.yml"):
        yield declared("lint", "bundle exec rubocop", folder.at(".rubocop.yml"))
    if folder.has("bin/rails"):
        yield from customary(test="bin/rails test")
    else:
        yield from customary(test="bundle exec rake test")
