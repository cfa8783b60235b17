"""What lineage.yaml says about tags."""

from pydantic import Field

from lineage_assets.model.options import Options, Texts


class TagOptions(Options):
    tags: dict[str, Texts] = Field(default_factory=dict)
    """Each tag, with the columns and datasets that carry it."""
