"""List the lessons. One is run by submitting a job."""

from fastapi import APIRouter

from justright.spec.lessons import LessonInfo, describe_lessons

router = APIRouter(prefix="/lessons", tags=["lessons"])


@router.get("")
def list_lessons() -> list[LessonInfo]:
    """Run one with POST /jobs and {"kind": "lesson", "lesson": NAME}."""
    return describe_lessons()
