"""Choose the one shape that all images are stored in. Test images have no say."""

import math

import numpy as np

from justright.data.images.collection import ImageCollection
from justright.data.images.decoding import Shape
from justright.data.limits import LIMITS, check_limit
from justright.data.splitting import Mask
from justright.data.wording import counted

LARGEST_KEPT_SIDE = 224
COMMON_SIDE = 128


def choose_shape(
    images: ImageCollection, visible: Mask, image_size: int | None
) -> tuple[Shape, list[str]]:
    sizes, in_colour = images.sizes[visible], images.in_colour[visible]
    channels = 3 if in_colour.any() else 1
    warnings = []
    if channels == 3 and (grey := int((~in_colour).sum())):
        warnings.append(f"Stored {counted(grey, 'grey image')} in colour, like the others.")
    if image_size:
        height = width = image_size
    else:
        are_alike = bool((sizes == sizes[0]).all())
        usual = np.quantile(sizes, 0.5, axis=0, method="lower")
        is_kept = are_alike and usual.max() <= LARGEST_KEPT_SIDE
        # Half of the limit, which leaves room for the test images without counting them.
        affordable = LIMITS["pixel values over all images"] / 2 / (len(sizes) * channels)
        factor = min(
            1 if is_kept else COMMON_SIDE / usual.max(), math.sqrt(affordable / usual.prod()), 1
        )
        height, width = (max(round(side * factor), 1) for side in usual.tolist())
        if not are_alike or factor < 1:
            cause = f"are {usual[1]} × {usual[0]}" if are_alike else "differ in size"
            warnings.append(
                f"The images {cause}, and are resized to {width} × {height} pixels. "
                "Set image_size to change that."
            )
    shape = (channels, height, width)
    check_limit(images.name, "pixel values over all images", images.rows * math.prod(shape))
    return shape, warnings
