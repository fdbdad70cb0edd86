"""Installs the loopback guard in every Python process that the suite starts."""

import os

_guard = os.path.join(os.path.dirname(os.path.dirname(__file__)), "loopback.py")
_names = {"__file__": _guard}
with open(_guard, encoding="utf-8") as _source:
    exec(_source.read(), _names)
_names["install"]()
