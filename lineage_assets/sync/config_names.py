"""What lineage.yaml says about names."""

from pydantic import Field

from lineage_assets.model.options import Options, Texts


class NameOptions(Options):
    aliases: dict[str, Texts] = Field(default_factory=dict)
    """Each dataset, with its other names."""
    namespaces: dict[str, Texts] = Field(default_factory=dict)
    """Each namespace, with the other addresses of the same server."""
