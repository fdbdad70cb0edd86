"""The one error that reaches a user."""


class DeponeError(Exception):
    """Bad input or a missing precondition. It names the cause and the remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.remedy = remedy
