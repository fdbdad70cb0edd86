"""Checks what an agent changed in its turn, when it says that it is done."""
