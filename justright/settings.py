"""Settings, read from JUSTRIGHT_* environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="JUSTRIGHT_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: Path.home() / ".justright")
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None
    token: SecretStr | None = None
    url: str = "http://127.0.0.1:8000"
