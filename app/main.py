"""Put the web application together."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from justright.app import auth
from justright.app.api import routes as api
from justright.app.dependencies import Database, Services
from justright.app.guard import Guard
from justright.app.intake import DatasetIntake
from justright.app.model_desk import ModelDesk
from justright.app.pages import assets, models
from justright.app.pages import routes as pages
from justright.app.poller import Poller
from justright.app.problems import handle_errors
from justright.dispatch import Dispatcher
from justright.settings import Settings
from justright.store import database
from justright.store.artifacts import Artifacts

health = APIRouter(tags=["health"])


@health.get("/healthz")
def check_health(db: Database) -> dict[str, str]:
    """200 when the database answers, and 503 when it does not."""
    database.ping(db)
    return {"status": "ok"}


def create_app(settings: Settings) -> FastAPI:
    """The database must have been migrated."""
    engine, artifacts = database.connect(settings), Artifacts(settings)
    app = FastAPI(
        title="justright",
        version=version("justright"),
        # These two pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        form_limits={"max_files": 1, "max_fields": 100},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = Services(
        settings=settings,
        engine=engine,
        artifacts=artifacts,
        dispatcher=Dispatcher(settings),
        intake=DatasetIntake(settings, engine, artifacts),
        poller=Poller(engine),
        desk=ModelDesk(settings, engine, artifacts),
    )
    app.add_middleware(Guard, settings=settings, engine=engine)
    handle_errors(app)
    for router in (health, auth.router, api.router, assets.router, pages.router, models.router):
        app.include_router(router)
    return app
