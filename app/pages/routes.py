"""The pages. They only read: every change goes from the browser through the REST API."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
