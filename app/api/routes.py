"""The REST API as one router."""

from typing import Any

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPBearer

from justright.app import problems
from justright.app.api import datasets, jobs, lessons, models, runs, tokens, uploads, workers
from justright.app.json_types import check_json_types
from justright.views import FieldError, Problem


def _problem_schema() -> dict[str, Any]:
    schema = Problem.model_json_schema()
    del schema["$defs"]
    schema["properties"]["errors"]["items"] = FieldError.model_json_schema()
    return schema


_PROBLEM = {
    "description": "What is wrong, and the way out.",
    "content": {problems.MEDIA_TYPE: {"schema": _problem_schema()}},
}

router = APIRouter(
    prefix="/api/v1",
    # The first only describes the token to OpenAPI. The guard checks it.
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(check_json_types)],
    responses={"4XX": _PROBLEM, "5XX": _PROBLEM},
)
router.include_router(datasets.router)
router.include_router(jobs.router)
router.include_router(lessons.router)
router.include_router(models.router)
router.include_router(runs.router)
router.include_router(tokens.router)
router.include_router(uploads.router)
router.include_router(workers.router)


@router.get("/openapi.json", include_in_schema=False)
def describe_api(request: Request) -> dict[str, Any]:
    description: dict[str, Any] = request.app.openapi()
    return description
