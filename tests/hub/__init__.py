"""A stateful fake GitHub on loopback, held to GitHub's published OpenAPI and GraphQL schemas."""

from hub.contract import SCHEMAS_INSTALLED
from hub.server import Fault, Hub
from hub.world import ACTIONS, TOKEN

__all__ = ["ACTIONS", "SCHEMAS_INSTALLED", "TOKEN", "Fault", "Hub"]
