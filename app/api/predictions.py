"""Predict from JSON rows or from a file. FastAPI takes one kind of body, so it is parsed here."""

import json
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError, WithJsonSchema
from starlette.datastructures import UploadFile

from justright.app.bodies import FORM_LIMITS, brings_file
from justright.app.dependencies import Shared
from justright.app.json_types import refuse_converted
from justright.errors import InvalidInput
from justright.predictions import (
    WARNINGS_HEADER,
    PredictFileOptions,
    Predictions,
    PredictOptions,
    PredictRows,
)

if TYPE_CHECKING:
    from justright.serving.answers import Answers

router = APIRouter()

Body = TypeVar("Body", bound=PredictOptions)

_SHORT_BYTES = 2**16
_HEADER_LENGTH = 4000
_WAY_OUT = 'Send {"rows": [{column: value}]}, or a multipart form with a file.'


class PredictFile(PredictFileOptions, arbitrary_types_allowed=True):
    file: Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]


_BODIES = {
    "application/json": {"schema": PredictRows.model_json_schema()},
    "multipart/form-data": {"schema": PredictFile.model_json_schema()},
}


@router.post(
    "/{model_id}/predict",
    response_model=Predictions,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
)
async def predict(model_id: str, request: Request, shared: Shared) -> Response:
    """One prediction for each row or image, in order. Options may also be in the query."""
    desk, query = shared.desk, dict(request.query_params)
    if brings_file(request):
        async with request.form(**FORM_LIMITS) as form:
            missing = form.getlist("missing") or request.query_params.getlist("missing")
            upload = _checked(PredictFile, {**query, **form, "missing": missing})
            return await to_thread.run_sync(
                lambda: _respond(desk.predict_upload(model_id, upload.file, upload), upload),
                limiter=desk.long_work,
            )

    def from_rows(body: PredictRows) -> Response:
        return _respond(desk.predictor(model_id).predict(body.rows, body.samples, body.seed), body)

    content = await request.body()
    if len(content) > _SHORT_BYTES:
        return await to_thread.run_sync(
            lambda: from_rows(_parse(content, query)), limiter=desk.long_work
        )
    body = _parse(content, query)
    return await to_thread.run_sync(
        from_rows, body, limiter=desk.long_work if body.samples else None
    )


def _parse(content: bytes, query: dict[str, str]) -> PredictRows:
    try:
        sent = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body is not JSON: {error}. {_WAY_OUT}") from error
    if not isinstance(sent, dict):
        raise InvalidInput(f"The body is not a JSON object. {_WAY_OUT}")
    body = _checked(PredictRows, query | sent)
    refuse_converted(sent | {"rows": None}, body)  # A cell may be of any type.
    return body


def _checked(kind: type[Body], sent: dict[str, Any]) -> Body:
    try:
        return kind.model_validate(sent)
    except ValidationError as failure:
        errors = [{**each, "loc": ("body", *each["loc"])} for each in failure.errors()]
        raise RequestValidationError(errors, body=sent) from failure


def _respond(answers: "Answers", options: PredictOptions) -> Response:
    if options.format == "json":
        return Response(answers.to_json(), media_type="application/json")
    # A CSV has no room for warnings, and proxies refuse long headers.
    shown, warnings = list(answers.warnings), json.dumps(answers.warnings)
    while len(warnings) > _HEADER_LENGTH:
        shown.pop()
        warnings = json.dumps([*shown, "The JSON answer has more warnings."])
    headers = {
        "Content-Disposition": 'attachment; filename="predictions.csv"',
        WARNINGS_HEADER: warnings,
    }
    return Response(answers.to_csv(), headers=headers, media_type="text/csv")
