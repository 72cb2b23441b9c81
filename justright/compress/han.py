"""A tensor as Han et al. store it: the gaps between its weights, and their places in a table."""

import numpy as np
from bitarray import bitarray
from bitarray.util import huffman_code, int2ba
from numpy.typing import NDArray

from justright.compress.stream import Integers, Stream, require

_WIDEST_GAP, _LONGEST_TABLE = 12, 2**12
_LENGTH_BITS = 6
_WORK_PER_SYMBOL = 4


def code_han(stream: Stream, tensor: NDArray[np.float32], huffman: bool) -> NDArray[np.float32]:
    """A gap that is too long for its bits is bridged by entries that hold zero."""
    places = np.flatnonzero(tensor)
    values, skipped = tensor.ravel()[places], np.diff(places, prepend=-1) - 1
    # As floats, which NumPy sorts. It would hash integers, and be slow if they all differ.
    table = np.sort(np.unique(np.append(values, np.float32(0))).view(np.uint32))
    code_bits = (len(table) - 1).bit_length()
    pays = len(table) <= _LONGEST_TABLE and 32 * len(table) < (32 - code_bits) * len(values)
    if not pays or np.isnan(values).any():
        table, code_bits = table[:0], 32
    width = stream.below(_best_width(skipped, code_bits, huffman), _WIDEST_GAP + 1)

    ends = np.cumsum((skipped >> width) + 1)
    count = stream.below(int(ends[-1:].sum()), tensor.size + 1)
    require(count <= tensor.size, "a tensor has more weights than places")
    stream.spend(_WORK_PER_SYMBOL * count)
    gaps, entries = np.full(count, 2**width - 1, np.int32), np.zeros(count, "<u4")
    gaps[ends - 1], entries[ends - 1] = skipped % 2**width, values.view(np.uint32)

    code = _huffman if huffman else _fixed
    places = np.cumsum(code(stream, gaps, 2**width) + 1, dtype=np.int64) - 1
    if size := stream.below(len(table), _LONGEST_TABLE + 1):
        codes = np.searchsorted(table, entries)
        table = _floats(stream, table, size)
        entries = table[code(stream, codes, size)]
    else:
        entries = _floats(stream, entries, count)
    decoded = np.zeros(tensor.size, np.uint32)
    decoded[places] = entries
    return decoded.view(np.float32).reshape(tensor.shape)


def _best_width(skipped: Integers, code_bits: int, huffman: bool) -> int:
    lengths, counts = np.unique(skipped, return_counts=True)

    def bits(width: int) -> float:
        bridges = int((lengths >> width) @ counts)
        entries = len(skipped) + bridges
        if not huffman:
            return entries * (width + code_bits)
        uses = np.bincount(np.append(lengths % 2**width, 2**width - 1), np.append(counts, bridges))
        uses = uses[uses > 0]
        of_gaps = uses @ np.log2(entries / uses).clip(min(width, 1))
        return float(of_gaps + bridges * code_bits + _LENGTH_BITS * 2**width)

    return min(range(_WIDEST_GAP + 1), key=bits)


def _floats(stream: Stream, bits: NDArray[np.uint32], count: int) -> NDArray[np.uint32]:
    return np.frombuffer(stream.raw(bits.astype("<u4").tobytes(), 4 * count), "<u4")


def _fixed(stream: Stream, symbols: Integers, size: int) -> Integers:
    return stream.fixed(symbols, (size - 1).bit_length())


def _huffman(stream: Stream, symbols: Integers, size: int) -> Integers:
    """The length of each symbol's word in a canonical code, and then the words."""
    if size == 1 or not len(symbols):
        return np.zeros(len(symbols), np.int32)
    stream.spend(64 * size)
    counts, lengths = np.bincount(symbols, minlength=size), np.zeros(size, np.int32)
    for symbol, word in huffman_code({int(s): counts[s] for s in np.flatnonzero(counts)}).items():
        lengths[symbol] = len(word)
    stored = stream.fixed(lengths, _LENGTH_BITS).tolist()
    words, word_number, previous = {}, 0, 0
    for length, symbol in sorted((n, symbol) for symbol, n in enumerate(stored) if n):
        word_number <<= length - previous
        words[symbol] = int2ba(word_number, length, "big")
        word_number, previous = word_number + 1, length

    coded = bitarray(endian="big")
    if stream.writes:
        coded.encode(words, symbols.tolist())
    content = stream.raw(coded.tobytes(), stream.number(coded.nbytes, "huffman", 8))
    if stream.writes:
        return symbols
    return np.fromiter(bitarray(content, endian="big").decode(words), np.int32, len(symbols))
