"""Small images for the tests, and the files that people put them in."""

import gzip
import io
import struct
import zipfile
from collections.abc import Sequence

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from tests.data.tables import Built


def pixels(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def encoded(image: Image.Image | np.ndarray, format: str = "PNG", **options) -> bytes:
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, format, **options
    )
    return file.getvalue()


def class_folders(
    prefix: str = "",
    each: int = 10,
    classes: Sequence[str] = ("cat", "dog"),
    shape: tuple[int, ...] = (8, 8, 3),
    seed: int = 0,
) -> dict[str, bytes]:
    images = pixels(len(classes), each, *shape, seed=seed)
    return {
        f"{prefix}{label}/{i}.png": encoded(image)
        for label, members in zip(classes, images, strict=True)
        for i, image in enumerate(members)
    }


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def npz(**arrays) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def idx(array: np.ndarray, claims: tuple[int, ...] = ()) -> bytes:
    shape = claims or array.shape
    return struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape) + array.tobytes()


def idx_files(train: np.ndarray, test: np.ndarray, packed: bool = False) -> dict[str, bytes]:
    files = {}
    for part, x in (("train", train), ("t10k", test)):
        files[f"{part}-images-idx3-ubyte"] = idx(x)
        files[f"{part}-labels-idx1-ubyte"] = idx((np.arange(len(x)) % 3).astype(np.uint8))
    return {f"{n}.gz": gzip.compress(c) for n, c in files.items()} if packed else files


def stored(built: Built, split: str) -> dict[str, np.ndarray]:
    return load_file(built.folder / f"{split}.safetensors")


def all_images(built: Built) -> np.ndarray:
    return np.concatenate([stored(built, s)["x"] for s in ("train", "validation", "test")])


def as_set(images: np.ndarray) -> set[bytes]:
    return {image.tobytes() for image in images}


def sizes(built: Built) -> tuple[int, ...]:
    return tuple(built.info.splits.model_dump().values())
