"""The error that users are meant to read."""


class LineageError(Exception):
    """Bad usage or input. The message says what went wrong, where, and what to do."""


class MissingExtraError(LineageError):
    def __init__(self, extra: str, purpose: str) -> None:
        from lineage_assets.model.install import extra_command

        super().__init__(f"{purpose} needs the '{extra}' extra. Run: {extra_command(extra)}")
