"""What surrounds a file's body: the magic, the version, the length and the checksum."""

from zlib import crc32

from justright.errors import InvalidInput

MAGIC = b"\xb7J"  # no UTF-8 text starts so
VERSION = 1
_CHECKSUM_BYTES, _LONGEST_LENGTH = 4, 5
AGAIN = "Download it again with 'justright download MODEL --format compressed'."


def framed(body: bytes) -> bytes:
    head, rest = bytearray([*MAGIC, VERSION]), len(body)
    while rest >= 128:
        head.append(128 | rest % 128)
        rest //= 128
    content = bytes([*head, rest]) + body
    return content + crc32(content).to_bytes(_CHECKSUM_BYTES, "little")


def body_of(content: bytes, name: str) -> bytes:
    """The stated length makes sure that no valid file is the start of another."""
    if not MAGIC.startswith(content[: len(MAGIC)]):
        raise InvalidInput(
            f"{name} is no compressed model. 'justright download MODEL --format compressed' "
            "fetches one."
        )
    start = len(MAGIC) + 1
    if len(content) >= start and (version := content[start - 1]) != VERSION:
        raise InvalidInput(
            f"{name} is a compressed model of version {version}, and this justright reads version "
            f"{VERSION}. Use the release that made it."
        )
    length = 0
    for place, byte in enumerate(content[start : start + _LONGEST_LENGTH]):
        length += byte % 128 << 7 * place
        start += 1
        if byte < 128:
            break
    end = start + length
    if (size := len(content)) != (stated := end + _CHECKSUM_BYTES):
        fault = "is cut short" if size < stated else "goes on past its end"
        raise InvalidInput(f"{name} {fault}: it has {size:,} bytes, not {stated:,}. {AGAIN}")
    if framed(body := content[start:end]) != content:
        raise InvalidInput(f"{name} is damaged: its checksum does not match. {AGAIN}")
    return body
