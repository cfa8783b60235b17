"""What lineage.yaml says about Claude."""

from typing import Literal

from pydantic import Field, SecretStr, field_validator

from lineage_assets.model.options import Options, Texts


class Prices(Options):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cache_write: float = Field(ge=0, allow_inf_nan=False)
    cache_read: float = Field(ge=0, allow_inf_nan=False)


class ClaudeOptions(Options):
    enabled: bool = False
    model: str = Field(default="claude-opus-4-7", min_length=1)
    provider: Literal["anthropic", "bedrock"] = "anthropic"
    region: str | None = Field(default=None, pattern=r"^[a-z0-9-]+$")
    base_url: str | None = None
    api_key: SecretStr | None = None
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False)
    retries: int = Field(default=2, ge=0, le=10)

    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    token_budget: int | None = Field(default=None, ge=0)
    prices: Prices | None = None

    batches: Literal["auto", "always", "never"] = "auto"
    batch_wait: float = Field(default=600, ge=0, allow_inf_nan=False)
    paths: Texts = ()
    exclude: Texts = ()
    conventions: str = Field(default="", max_length=20_000)

    @field_validator("base_url")
    @classmethod
    def _is_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("https://", "http://")):
            raise ValueError("it must start with https:// or http://")
        return url


class ClaudeSection(Options):
    claude: ClaudeOptions | None = None
