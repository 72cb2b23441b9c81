"""The length of a job's settings in a prefix code.

They may have been chosen after a look at the bound's rows, in a study say. The chances
2^-bits of all settings sum to at most 1, so a bound that pays for them holds for any choice.
"""

from decimal import Decimal
from math import log2
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from justright.spec.paths import NETWORKS, REGULARIZERS

# The statement names these, so they are no choice among statements.
_STATED = {"kind", "dataset_id", "confidence", "type"}
# Trying another device takes another job, and every job is paid for by its number.
_UNPAID = {*_STATED, "device"}
_UNIONS = (NETWORKS.values(), REGULARIZERS.values())


def settings_bits(settings: BaseModel) -> float:
    """For each field, whether it is changed, and if so to what. Half a change is expected."""
    fields = {k: each for k, each in type(settings).model_fields.items() if k not in _UNPAID}
    bits = 0.0
    for name, field in fields.items():
        value, changes = getattr(settings, name), 1 / (2 * len(fields))
        if value == field.get_default(call_default_factory=True):
            bits -= log2(1 - changes)
        else:
            bits += value_bits(value, field.annotation) - log2(changes)
    return bits


def value_bits(value: Any, annotation: Any = None) -> float:
    """Of a value that is not its field's default. None is only ever a default."""
    if options := _options(annotation):
        return log2(len(options) - 1)
    match value:
        case int() | float():
            return _number_bits(value)
        case str():
            return (len(value.encode()) + 1) * log2(257)
        case tuple():
            return len(value) + 1 + sum(map(value_bits, value))
    choices = next((len(kinds) for kinds in _UNIONS if type(value) in kinds), 1)
    return log2(choices) + settings_bits(value)


def _options(annotation: Any) -> tuple[Any, ...]:
    """All that a field may be, if that is a short list."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    if NoneType in get_args(annotation) and (others := _options(get_args(annotation)[0])):
        return (None, *others)
    return (False, True) if annotation is bool else ()


def _number_bits(number: float) -> float:
    """Each digit and whether more follow, then the power of ten in Elias's gamma code.

    No setting is negative.
    """
    written = Decimal(repr(number)).normalize()
    power = written.adjusted()
    rank = 2 * power if power > 0 else 1 - 2 * power
    return len(written.as_tuple().digits) * (1 + log2(10)) + 2 * rank.bit_length() - 1
