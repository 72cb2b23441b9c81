"""A sprite sheet of training images, with one row for each class."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from justright.data.arrays import Rows
from justright.data.info import Thumbnails

TILE_SIZE = 64
MOST_TILES = 8
MOST_CLASSES = 100


def write_thumbnails(path: Path, train: Rows, classes: int) -> Thumbnails:
    """The sheet is always MOST_TILES wide. Regression has a single row."""
    members = [np.flatnonzero(train.y == label) for label in range(min(classes, MOST_CLASSES))]
    # Spread out, since neighbouring files are often frames of one scene.
    chosen = [
        rows[:: max(len(rows) // MOST_TILES, 1)][:MOST_TILES]
        for rows in members or [np.arange(len(train.y))]
    ]
    mode = "L" if train.x.shape[1] == 1 else "RGB"
    sheet = Image.new(mode, (MOST_TILES * TILE_SIZE, len(chosen) * TILE_SIZE), "white")
    is_enlarged = max(train.x.shape[2:]) <= TILE_SIZE / 2
    method = Image.Resampling.NEAREST if is_enlarged else Image.Resampling.BICUBIC
    for top, rows in enumerate(chosen):
        for left, planes in enumerate(train.x[rows]):
            image = Image.merge(mode, [Image.fromarray(plane) for plane in planes])
            tile = ImageOps.fit(image, (TILE_SIZE, TILE_SIZE), method)
            sheet.paste(tile, (left * TILE_SIZE, top * TILE_SIZE))
    sheet.save(path)
    return Thumbnails(tile_size=TILE_SIZE, tiles=[len(rows) for rows in chosen])
