"""Read a zip of class folders.

The common size depends on the split, and the split on which images are readable or copies. So
every file is surveyed first, and decoded at its final size later.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import polars as pl
from PIL import Image

from justright.data.archives import DAMAGE, Archive
from justright.data.images import decoding
from justright.data.images.collection import ImageCollection, fingerprint, left_out
from justright.data.images.decoding import Pixels, Shape, UnreadableImage
from justright.data.images.placing import Place, place_files
from justright.data.limits import LIMITS, check_limit
from justright.data.splitting import TRAIN, Mask
from justright.data.threads import on_all_cores
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput

LABEL = "label"
KEPT_BYTES = 2**29  # of small images, which are then decoded only once
_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"}
_SUFFIXES |= {".pbm", ".pgm", ".ppm", ".heic", ".heif", ".avif", ".eps", ".svg"}
_NOTES = ("readme", "license", "licence", "copying", "citation")
_FILES_TO_TRY = 20


@dataclass(frozen=True, slots=True)
class _Survey:
    size: tuple[int, int]
    in_colour: bool
    fingerprint: int
    pixels: Pixels | None


def holds_images(archive: Archive) -> bool:
    if any(map(is_named_like_image, archive.files)):
        return True
    # One file alone may be a large table, which is not worth unpacking twice.
    tried = archive.files[:_FILES_TO_TRY] if len(archive.files) >= _FILES_TO_TRY // 2 else []
    return any(_survey(archive, 0, file) for file in tried)


def read_folders(archive: Archive) -> ImageCollection:
    check_limit(archive.name, "images", len(archive.files))
    survey = partial(_survey, archive, KEPT_BYTES // len(archive.files))
    results = zip(archive.files, on_all_cores(survey, archive.files), strict=True)
    surveys = {file: result for file, result in results if result}
    failed = [file for file in archive.files if file not in surveys]
    unreadable = [file for file in failed if is_named_like_image(file)]
    others = [file for file in failed if not is_named_like_image(file) and not _is_note(file)]
    if not surveys:
        raise InvalidInput(
            f"{archive.name} has no readable image among {listed(unreadable + others)}. "
            "Save them as PNG or JPEG."
        )
    places = place_files(list(surveys))
    _check_classes(archive.name, list(places.values()))

    # Train comes first, so that the test files cannot shift the other rows.
    files = sorted(places, key=places.__getitem__)
    found = [surveys[file] for file in files]
    split = np.array([places[file].split for file in files])
    return ImageCollection(
        name=archive.name,
        labels={LABEL: pl.Series([places[file].label for file in files])},
        task="classification",
        split=split if (split != TRAIN).any() else None,
        sizes=np.array([image.size for image in found]),
        in_colour=np.array([image.in_colour for image in found]),
        fingerprints=np.array([image.fingerprint for image in found]),
        render=partial(_render, archive, files, found),
        warnings=[
            *left_out(unreadable, "image", "that could not be read"),
            *left_out([f for f in surveys if f not in places], "image", "in no class folder"),
            *left_out(others, "file", "of another kind"),
            *_stray_class_warnings(set(places.values())),
        ],
        labels_are_folders=True,
    )


def is_named_like_image(file: str) -> bool:
    return PurePosixPath(file).suffix.casefold() in _SUFFIXES


def _is_note(file: str) -> bool:
    return PurePosixPath(file).name.casefold().startswith(_NOTES)


def read_entry(archive: Archive, file: str) -> tuple[bytes, str]:
    name = f"{quoted(file)} in {archive.name}"
    check_limit(name, "bytes", archive.size(file))
    with archive.open(file) as stream:
        return stream.read(archive.size(file)), name


def _survey(archive: Archive, most_kept: int, file: str) -> _Survey | None:
    if archive.size(file) > LIMITS["bytes"] and not is_named_like_image(file):
        return None
    try:
        image, size = decoding.decode(*read_entry(archive, file))
    except (UnreadableImage, *DAMAGE):
        return None
    pixels = np.asarray(image)
    # Scans and X-rays are often grey, but saved as RGB.
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., c]) for c in (1, 2)):
        pixels = pixels[..., 0].copy()
    # No JPEG this small is ever reduced, so decoding it again would give the same pixels.
    is_kept = min(size) < 2 * decoding.LEAST_DRAFT and pixels.nbytes <= most_kept
    mark = fingerprint(pixels.tobytes()) ^ hash(size)
    return _Survey(size, pixels.ndim == 3, mark, pixels if is_kept else None)


def _check_classes(name: str, places: list[Place]) -> None:
    labels = sorted({place.label for place in places if place.split == TRAIN})
    if len(labels) < 2:
        found = f"only one class folder, {quoted(labels[0])}," if labels else "no class folders"
        raise InvalidInput(
            f"{name} has {found} to train on. Put the images of each class in a folder of their "
            "own, such as cat/ and dog/, or train/cat/ and train/dog/."
        )


def _stray_class_warnings(places: set[Place]) -> list[str]:
    known = {place.label.lower() for place in places if place.split == TRAIN}
    if not (strays := sorted({label for _, label in places if label.lower() not in known})):
        return []
    return [
        "These class folders are not in train, so their images can never be predicted right: "
        f"{listed(strays)}. Give a class the same name in every split."
    ]


def _render(
    archive: Archive, files: list[str], found: list[_Survey], shape: Shape, _train: Mask
) -> tuple[Pixels, None]:
    def stored(row: int) -> Pixels:
        if (kept := found[row].pixels) is not None:
            return decoding.fit(Image.fromarray(kept), shape)
        return decoding.read_image(*read_entry(archive, files[row]), shape)

    return decoding.fill(shape, stored, len(files)), None
