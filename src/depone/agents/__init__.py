"""Drives coding agents over the Agent Client Protocol, in a work tree and a sandbox of their own."""
