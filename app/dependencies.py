"""What routes can ask for. The functions are async so that they cost no thread."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from sqlalchemy import Engine

from justright.app.intake import DatasetIntake
from justright.app.model_desk import ModelDesk
from justright.app.poller import Poller
from justright.dispatch import Dispatcher
from justright.settings import Settings
from justright.store.artifacts import Artifacts


@dataclass(frozen=True)
class Services:
    """What one server process shares between its requests."""

    settings: Settings
    engine: Engine
    artifacts: Artifacts
    dispatcher: Dispatcher
    intake: DatasetIntake
    poller: Poller
    desk: ModelDesk


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared = Annotated[Services, Depends(_services)]


async def _engine(shared: Shared) -> Engine:
    return shared.engine


Database = Annotated[Engine, Depends(_engine)]
Limit = Annotated[int, Query(ge=1, le=1000, description="How many to list, newest first.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many to skip.")]
