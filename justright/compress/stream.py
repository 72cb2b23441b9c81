"""The range-coded stream that holds a file's body.

Each part of the format is one function, which both writes and reads. It hands a stream the value
to write and goes on with what comes back: that same value from a writer, and the stored one from
a reader, which heeds only the length of what it is handed.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from copy import copy
from math import frexp, ldexp
from typing import Any, Self

import constriction
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_models, _queue = constriction.stream.model, constriction.stream.queue
_BERNOULLI = _models.Bernoulli(perfect=False)

# A file may ask its reader for this much work, in units of about one weight.
FREE_WORK, WORK_PER_BYTE = 2**25, 256
_WORK_PER_CALL = 64
_LONGEST_NUMBER = 1100  # bits


class Damaged(Exception):
    """The stream holds something that no writer writes."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Damaged(otherwise)


class Stream(ABC):
    writes: bool

    def __init__(self) -> None:
        self.work = 0
        self._seen: dict[Hashable, tuple[int, int]] = {}

    @abstractmethod
    def _one(self, symbol: int, model: Any) -> int: ...

    @abstractmethod
    def _many(self, symbols: NDArray[Any], model: Any, *parameters: Floats) -> Integers: ...

    @abstractmethod
    def raw(self, content: bytes, size: int) -> bytes:
        """Bytes that bypass the range coder, so that their values never change a file's size."""

    def spend(self, work: int) -> None:
        """Call it before doing the work, or taking the memory."""
        self.work += work

    def symbols(self, symbols: Integers, weights: Floats) -> Integers:
        """Each is below len(weights), with a chance in proportion to its weight."""
        self.spend(_WORK_PER_CALL + len(weights))
        if len(weights) == 1:
            return np.zeros(len(symbols), np.int32)
        return self._many(symbols, _models.Categorical(weights, perfect=False))

    def bits(self, bits: Flags, chances: Floats) -> Flags:
        return self._many(bits, _BERNOULLI, chances).astype(np.bool_)

    def fixed(self, numbers: Integers, width: int) -> Integers:
        """Numbers of `width` bits each, up to 23."""
        if not width:
            return np.zeros(len(numbers), np.int32)
        return self._many(numbers, _models.Uniform(2**width))

    def below(self, number: int, limit: int) -> int:
        """All numbers below the limit cost the same."""
        self.spend(_WORK_PER_CALL)
        if limit > 2**16:
            high = self.below(number >> 16, ((limit - 1) >> 16) + 1)
            return high << 16 | self.below(number & 0xFFFF, 2**16)
        return self._one(number, _models.Uniform(limit)) if limit > 1 else 0

    def flag(self, flag: object, context: Hashable, expected: float = 0.5) -> bool:
        """The chance starts as expected, and follows the earlier flags of this context."""
        self.spend(_WORK_PER_CALL)
        raised, seen = self._seen.get(context, (0, 0))
        chance = (raised + expected) / (seen + 1)
        bit = self._one(int(bool(flag)), _models.Bernoulli(chance, perfect=False))
        self._seen[context] = (raised + bit, seen + 1)
        return bool(bit)

    def choice(self, chosen: int, options: int, context: Hashable) -> int:
        """Earlier options start out cheaper."""
        for option in range(options - 1):
            if self.flag(chosen == option, (context, option)):
                return option
        return options - 1

    def number(self, number: int, context: Hashable, usual_bits: int = 0) -> int:
        """From 0 up: how many bits it has, counted from the usual number, and then those bits."""
        length, found = number.bit_length(), usual_bits
        if found and self.flag(length < found, (context, "shorter"), 0.4):
            found -= 1
            while found and self.flag(length < found, (context, "below", found)):
                found -= 1
        else:
            while self.flag(length > found, (context, "above", found), 0.6):
                found += 1
                require(found < _LONGEST_NUMBER, "a number has no end")
        top = 1 << found >> 1
        return top + self.below(number - top, top)

    def signed(self, number: int, context: Hashable, usual_bits: int = 0) -> int:
        size = self.number(abs(number), context, usual_bits)
        return -size if size and self.flag(number < 0, (context, "sign")) else size

    def real(self, value: float, context: Hashable, near: float) -> float:
        """Any finite float. It is cheap if its mantissa is short and its size is like `near`'s."""
        if self.flag(value == 0, (context, "zero"), 0.05):
            return 0.0
        is_negative = self.flag(value < 0, (context, "negative"), 0.1)
        (fraction, exponent), usual = frexp(abs(value) or 1), frexp(near)[1]
        exponent = usual + self.signed(exponent - usual, (context, "exponent"), 1)
        odd = fraction.as_integer_ratio()[0]
        length = 1 + self.number(odd.bit_length() - 1, (context, "mantissa"), 2)
        require(length <= 53 and abs(exponent) <= 1074, "a number is out of range")
        top = 1 << length - 1
        odd = top | self.below(odd - top >> 1, top >> 1) << 1 | 1
        return ldexp(-odd if is_negative else odd, exponent - length)


class Writer(Stream):
    writes = True

    def __init__(self) -> None:
        super().__init__()
        self._encoder = _queue.RangeEncoder()
        self._raw: list[bytes] = []

    def _one(self, symbol: int, model: Any) -> int:
        self._encoder.encode(symbol, model)
        return symbol

    def _many(self, symbols: NDArray[Any], model: Any, *parameters: Floats) -> Integers:
        self._encoder.encode(symbols.astype(np.int32), model, *parameters)
        return symbols

    def raw(self, content: bytes, size: int) -> bytes:
        assert len(content) == size
        self._raw.append(content)
        return content

    def trial(self) -> Self:
        """An empty writer that has learnt what this one has, to see what something would cost."""
        other = type(self)()
        other._seen, other.work = copy(self._seen), self.work
        return other

    @property
    def length(self) -> int:
        """Bits that tell the range-coded part from any other, whatever follows them."""
        words, (_, width) = self._encoder.pos()
        return int(32 * words + 66 - width.bit_length())

    def finish(self) -> bytes:
        """The coded part, any zeros that the work calls for, and the raw parts, last first."""
        words, (low, width) = self._encoder.pos()
        size = 4 * words + 8
        sealed = self._encoder.get_compressed().astype(">u4").tobytes().ljust(size, b"\0")
        # The library ends on whole words. Its last point shows the carries into the earlier ones.
        point = int.from_bytes(sealed)
        start = point - (point - low) % 2**64
        # The fewest bytes that stay within the range, whatever follows them.
        spare = next(n for n in range(7, -1, -1) if -start % 256**n + 256**n <= width)
        coded: bytes = (start + -start % 256**spare).to_bytes(size)[: size - spare]
        raw = b"".join(reversed(self._raw))
        least = -((FREE_WORK - self.work) // WORK_PER_BYTE)
        return coded.ljust(least - len(raw), b"\0") + raw


class Reader(Stream):
    writes = False

    def __init__(self, body: bytes) -> None:
        super().__init__()
        self._body, self._end = body, len(body)
        self._most_work = FREE_WORK + WORK_PER_BYTE * len(body)
        words = np.frombuffer(body + bytes(8 - len(body) % 4), ">u4")
        self._decoder = _queue.RangeDecoder(words.astype(np.uint32))

    def spend(self, work: int) -> None:
        super().spend(work)
        require(self.work <= self._most_work, "it claims more than a file of its size can hold")

    def _one(self, symbol: int, model: Any) -> int:
        return int(self._decode(model))

    def _many(self, symbols: NDArray[Any], model: Any, *parameters: Floats) -> Integers:
        return np.asarray(self._decode(model, *(parameters or [len(symbols)])))

    def _decode(self, *arguments: Any) -> Any:
        try:
            return self._decoder.decode(*arguments)
        except AssertionError as error:  # how constriction refuses a stream
            raise Damaged("its range code is invalid") from error

    def raw(self, content: bytes, size: int) -> bytes:
        require(size <= self._end, "it claims more bytes than it has")
        self._end -= size
        return self._body[self._end : self._end + size]
