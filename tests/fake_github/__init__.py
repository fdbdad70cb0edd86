"""A stateful fake GitHub on loopback, held to GitHub's published OpenAPI and GraphQL schemas."""

from fake_github.contract import SCHEMAS_INSTALLED
from fake_github.server import Fault, Hub
from fake_github.world import ACTIONS, TOKEN

__all__ = ["ACTIONS", "SCHEMAS_INSTALLED", "TOKEN", "Fault", "Hub"]
