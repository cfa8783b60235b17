"""The error that users are meant to read."""


class LineageError(Exception):
    """Bad usage or input. The message says what went wrong, where, and what to do."""


class MissingExtraError(LineageError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra. In a checkout of lineage-assets, "
            f'run: pip install ".[{extra}]"'
        )
