"""Settings, read from JUSTRIGHT_* environment variables."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ByteSize, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

SHORTEST_SAFE_TOKEN = 16


class UploadLimits(BaseSettings):
    """The reader's part of the settings."""

    model_config = SettingsConfigDict(
        env_prefix="JUSTRIGHT_", env_ignore_empty=True, hide_input_in_errors=True
    )

    max_unpacked_size: ByteSize = Field(default=ByteSize(4 * 2**30), gt=0)
    max_rows: int = Field(default=20_000_000, gt=0, lt=2**31)
    max_columns: int = Field(default=10_000, gt=0)
    max_cells: int = Field(default=2_000_000_000, gt=0)
    max_pixels: int = Field(default=80_000_000, gt=0)


class Settings(UploadLimits):
    home: Path = Field(default_factory=lambda: Path.home() / ".justright")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = Field(default=None, repr=False)
    cache_size: ByteSize = Field(default=ByteSize(20 * 2**30), ge=0)
    token: SecretStr | None = None
    url: str = "http://127.0.0.1:8000"
    allowed_hosts: Annotated[list[str], NoDecode] = []
    trusted_proxies: str = "127.0.0.1,::1"
    max_streams: int = Field(default=800, ge=2)
    max_upload_size: ByteSize = Field(default=ByteSize(4 * 2**30), gt=0)
    backbones: Annotated[list[str], NoDecode] = ["facebook/dinov2-small", "microsoft/resnet-50"]
    lease_seconds: float = Field(default=15, ge=2, le=86_400)
    stall_seconds: float = Field(default=1800, ge=2, le=1_000_000)
    max_attempts: int = Field(default=3, ge=1)
    log_level: Literal["debug", "info", "warning", "error"] | None = None
    log_format: Literal["json", "text"] | None = None

    @field_validator("home")
    @classmethod
    def _make_absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_at_commas(cls, hosts: Any) -> Any:
        return hosts.lower().replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator("backbones", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        if not isinstance(names, str):
            return names
        return [name.strip() for name in names.split(",") if name.strip() not in ("", "none")]

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _ignore_case(cls, level: Any) -> Any:
        return level.lower() if isinstance(level, str) else level

    def folder(self, name: str = "") -> Path:
        """The data folder, or a folder in it, made if need be. Only its owner may look inside."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name
