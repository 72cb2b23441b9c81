"""Put the web application together."""

from importlib.metadata import version

from fastapi import FastAPI

from justright.app import auth, health, metrics
from justright.app.api import routes as api
from justright.app.bodies import FORM_LIMITS
from justright.app.dependencies import Services
from justright.app.guard import Guard
from justright.app.intake import DatasetIntake
from justright.app.model_desk import ModelDesk
from justright.app.observer import Observer
from justright.app.open_streams import OpenStreams
from justright.app.pages import assets, models
from justright.app.pages import routes as pages
from justright.app.poller import Poller
from justright.app.problems import handle_errors
from justright.dispatch import Dispatcher
from justright.settings import Settings
from justright.store import database
from justright.store.artifacts import Artifacts


def create_app(settings: Settings) -> FastAPI:
    """The database must have been migrated."""
    engine, artifacts = database.connect(settings), Artifacts(settings)
    dispatcher, poller = Dispatcher(settings), Poller(engine)
    app = FastAPI(
        title="justright",
        version=version("justright"),
        # These two pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        form_limits=FORM_LIMITS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = Services(
        settings=settings,
        engine=engine,
        artifacts=artifacts,
        dispatcher=dispatcher,
        intake=DatasetIntake(settings, engine, artifacts),
        poller=poller,
        desk=ModelDesk(settings, engine, artifacts),
    )
    app.state.probes = health.probes_of(settings, dispatcher)
    app.state.metrics = metrics.Metrics(engine, poller)
    app.state.doorkeeper = auth.Doorkeeper(engine)
    app.add_middleware(Guard, settings, app.state.doorkeeper, OpenStreams(settings, poller))
    app.add_middleware(Observer, metrics=app.state.metrics, routes=app.routes)
    handle_errors(app)
    for part in (health, metrics, auth, api, assets, pages, models):
        app.include_router(part.router)
    return app
