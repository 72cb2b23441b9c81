"""Code any JSON value by how it differs from a guess, so that usual values cost next to nothing."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any

import numpy as np

from justright.compress.stream import Floats, Stream, require

_KINDS = (type(None), bool, int, float, str, list, dict)
_DEEPEST = 16
_WORK_PER_CHARACTER = 2  # of JSON that is copied from a guess
_END = 255  # no byte of UTF-8
_LAST_NUMBER = re.compile(r"[0-9]{1,18}(?=[^0-9]*\Z)")


def _usual_bytes() -> Floats:
    weights = np.ones(256)
    for weight, letters in (
        (12, bytes(range(32, 127))),
        (40, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.jqxz"),
        (150, b"bfgkvwy _-"),
        (300, b"cdhlmpu"),
        (650, b"aeinorst"),
        (1300, bytes([_END])),
    ):
        weights[list(letters)] = weight
    return weights / int(weights.sum())


_USUAL_BYTES = _usual_bytes()


def successor(text: str) -> str:
    """pixel10 after pixel9, and B after A."""
    if len(text) == 1 and "A" <= text < "z":
        return chr(ord(text) + 1)
    found = _LAST_NUMBER.search(text[-40:])
    if not found:
        return text
    number = str(int(found[0]) + 1).zfill(len(found[0]))
    return text[:-40] + found.string[: found.start()] + number + found.string[found.end() :]


class Fields:
    def __init__(self, stream: Stream, usual: Mapping[str, Sequence[Any]]) -> None:
        """`usual` has further guesses by a field's name. `name[]` stands for its items."""
        self._stream, self._usual = stream, usual
        self._after: defaultdict[bytes, Floats] = defaultdict(lambda: np.zeros(256))
        self._last_real: dict[str, float] = {}

    def code(self, value: Any, name: str, guesses: Sequence[Any] = (), depth: int = 0) -> Any:
        """The value is a guess, or like one, or new. Keys come back in the order they had."""
        require(depth < _DEEPEST, "its description is nested too deeply")
        stream, guesses = self._stream, [*guesses, *self._usual.get(name, ())]
        alike = [place for place, guess in enumerate(guesses) if _is_alike(value, guess)]
        same = [place for place in alike if repr(guesses[place]) == repr(value)]
        place = stream.choice((*same, *alike, len(guesses))[0], len(guesses) + 1, (name, "guess"))
        if place < len(guesses):
            guess = guesses[place]
            if stream.flag(same, (name, "same", place)):
                stream.spend(_WORK_PER_CHARACTER * len(json.dumps(guess)))
                return guess
        else:
            guess = _KINDS[stream.below(_KINDS.index(type(value)), len(_KINDS))]()
        if not stream.writes:
            value = type(guess)()
        match guess:
            case None:
                return None
            case bool():
                return stream.flag(value, (name, "flag", guess), 0.1 if guess else 0.9)
            case int():
                return stream.signed(value, name, min(guess.bit_length(), 64))
            case float():
                near = self._last_real.get(name, guess)
                value = stream.real(value, name, near)
                self._last_real[name] = value or near
                return value
            case str():
                return self._text(value, name, guess)
            case list():
                return self._list(value, name, guess, depth + 1)
        return self._dict(value, name, guess, depth + 1)

    def _dict(self, value: Any, name: str, guess: dict[str, Any], depth: int) -> dict[str, Any]:
        keys = list(guess)
        if self._stream.flag(list(value) != keys, (name, "keys"), 0.03):
            keys = self._list(list(value), "keys", keys, depth)
            require(all(isinstance(key, str) for key in keys), "a field has no name")
        others = self._usual.get(f"{name}[]", ())
        return {
            key: self.code(value.get(key), key, [guess[key]] if key in guess else others, depth)
            for key in keys
        }

    def _list(self, value: list[Any], name: str, guess: list[Any], depth: int) -> list[Any]:
        count = self._stream.number(len(value), (name, "count"), len(guess).bit_length())
        items: list[Any] = []
        for place in range(count):
            guesses = [_next(item) for item in items[-1:]] + guess[place : place + 1]
            if name == "keys":
                guesses = guess[place : place + 1] + guess[place - 1 : place]
            item = value[place] if self._stream.writes else None
            items.append(self.code(item, f"{name}[]", guesses, depth))
        return items

    def _text(self, value: str, name: str, guess: str) -> str:
        """What it shares with the start of the guess, and then each byte given the two before."""
        stream = self._stream
        start = commonprefix([value, guess])  # noqa: RUF071 (these are no paths)
        shared = stream.number(len(start), (name, "shared"))
        stream.spend(_WORK_PER_CHARACTER * shared)
        text, wanted = bytearray(guess[:shared].encode()), value.encode() + bytes([_END])
        while True:
            counts = [self._after[bytes(text[-order:] if order else b"")] for order in range(3)]
            weights = _USUAL_BYTES
            for seen, trust in zip(counts, (32, 12, 4), strict=True):
                weights = (weights * trust + seen) / (trust + seen.sum())
            symbol = np.array([wanted[len(text)] if stream.writes else 0])
            byte = int(stream.symbols(symbol, weights)[0])
            for seen in counts:
                seen[byte] += 1
            if byte == _END:
                return text.decode()
            text.append(byte)


def _is_alike(value: Any, guess: Any) -> bool:
    if isinstance(value, dict) and isinstance(guess, dict):
        return all(value.get(tag) == guess.get(tag) for tag in ("kind", "type"))
    return type(value) is type(guess)


def _next(item: Any) -> Any:
    """A guess at the item that follows this one in a list."""
    if isinstance(item, dict) and isinstance(item.get("column"), str):
        return {**item, "column": successor(item["column"])}
    return successor(item) if isinstance(item, str) else item
