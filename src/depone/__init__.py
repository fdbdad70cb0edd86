"""Depone: the evidence layer for AI coding agents. The public Python interface is `depone.api`."""

__version__ = "0.1.0"
