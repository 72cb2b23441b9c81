"""Let several commands share a group of options."""

import inspect
from collections.abc import Callable, Container
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")


def with_options(
    group: Callable[..., object], only: Container[str] | None = None
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Show Typer the group's parameters in place of a function's first, which gets its result."""
    offered = inspect.signature(group).parameters
    shared = {name: each for name, each in offered.items() if only is None or name in only}

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        _, *own = inspect.signature(function).parameters.values()

        @wraps(function)
        def wrapper(**options: Any) -> T:
            given = {name: options.pop(name) for name in shared if name in options}
            return function(group(**given), **options)

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
        vars(wrapper)["__signature__"] = inspect.Signature(parameters)
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapper

    return decorate
