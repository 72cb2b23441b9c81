"""Tell the split and the class of each image from the folders that it is in."""

from collections.abc import Sequence
from typing import NamedTuple

from justright.data.splitting import SPLIT_WORDS, TRAIN, split_named
from justright.data.text import clean_name

Folder = tuple[str, ...]


class Place(NamedTuple):
    split: int
    label: str


def place_files(files: Sequence[str]) -> dict[str, Place]:
    """A file that is in no class folder has no place. Without split folders all is train."""
    folder_of = {file: tuple(filter(None, file.split("/")[:-1])) for file in files}
    inner = _unwrapped({folder: folder for folder in folder_of.values()})
    if inner and all(_is_class_then_split(path) for path in inner.values()):
        inner = {folder: (path[1], path[0]) for folder, path in inner.items()}
    if _has_split_folders(set(inner.values())):
        parts = {
            (split, top): _unwrapped({f: path[1:] for f, path in inner.items() if path[0] == top})
            for top in {path[0] for path in inner.values()}
            if (split := split_named(top)) is not None
        }
    else:
        parts = {(TRAIN, ""): inner}
    places = {
        folder: Place(split, clean_name(path[0]) or "unnamed")
        for (split, _), part in parts.items()
        for folder, path in part.items()
    }
    return {file: places[folder] for file, folder in folder_of.items() if folder in places}


def _unwrapped(paths: dict[Folder, Folder]) -> dict[Folder, Folder]:
    """Take off the folders that only wrap the others, and drop what lies loose in them."""
    while True:
        paths = {folder: path for folder, path in paths.items() if path}
        tops = {path[0] for path in paths.values()}
        if len(tops) != 1 or all(len(path) == 1 for path in paths.values()):
            return paths
        paths = {folder: path[1:] for folder, path in paths.items()}


def _is_class_then_split(path: Folder) -> bool:
    return len(path) > 1 and split_named(path[0]) is None and path[1].casefold() in SPLIT_WORDS


def _has_split_folders(paths: set[Folder]) -> bool:
    """A class of vehicles may be called train, too."""
    splits = {split_named(path[0]) for path in paths}
    if TRAIN not in splits:
        return False
    in_train = {path[1] for path in paths if len(path) > 1 and split_named(path[0]) == TRAIN}
    return len(in_train) > 1 or None not in splits
