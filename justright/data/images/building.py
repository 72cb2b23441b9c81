"""Make a dataset from labelled images: split, resize, fit and write."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save

from justright.data import folder as files
from justright.data.arrays import Rows
from justright.data.copies import hash_groups
from justright.data.fitting import fit_targets
from justright.data.images.collection import ImageCollection
from justright.data.images.preprocessing import ImagePreprocessing, ValueRange, channel_moments
from justright.data.images.sizing import choose_shape
from justright.data.images.thumbnails import write_thumbnails
from justright.data.info import DatasetInfo, SplitBy
from justright.data.layout import RawTable
from justright.data.npz import NPZ
from justright.data.partition import ID_LENGTH, Partition, check_enough, partition_rows
from justright.data.preprocessing import NumberTargets
from justright.data.profiling import write_sample
from justright.data.reading import type_table
from justright.data.splitting import TEST, TRAIN, VALIDATION, Division, Mask, draw_test
from justright.data.targets import Target, class_target, doubt_about_floats, read_targets
from justright.errors import InvalidInput
from justright.spec.datasets import SPLIT_OPTIONS, DatasetOptions
from justright.spec.reading import ReadOptions

SPLIT_FILES = {
    TRAIN: files.TRAIN_IMAGES_FILE,
    VALIDATION: files.VALIDATION_IMAGES_FILE,
    TEST: files.TEST_IMAGES_FILE,
}


def build_images(images: ImageCollection, options: DatasetOptions, folder: Path) -> DatasetInfo:
    _check_options(images, options)
    check_enough(images.name, images.rows, "readable image")
    partition, split_warnings = _partition(images, options)
    targets, is_train = partition.targets, partition.split == TRAIN
    shape, size_warnings = choose_shape(images, partition.visible, options.image_size)
    x, value_range = images.render(shape, is_train)

    labels = pl.DataFrame({target.name: target.values for target in targets})
    fitted = fit_targets(targets, labels.filter(pl.Series(is_train)).to_dict())
    y = (
        fitted.standardize(labels.to_dict())
        if isinstance(fitted, NumberTargets)
        else targets[0].class_indices(np.full(images.rows, True))
    )

    digest = partition.digest((shape, fitted, value_range))
    for part, file in SPLIT_FILES.items():
        chosen = partition.split == part
        rows = Rows(np.ascontiguousarray(x[chosen]), y[chosen])
        # save_file would make it readable by its owner only, and workers may run as another user.
        (folder / file).write_bytes(save(vars(rows)))
        digest.update(rows.x.ravel().data)
        digest.update(rows.y.tobytes())
        if part == TRAIN:
            mean, scale = channel_moments(rows.x)
            classes = len(targets[0].classes)
            thumbnails = write_thumbnails(folder / files.THUMBNAILS_FILE, rows, classes)

    preprocessing = ImagePreprocessing(
        shape=shape, value_range=value_range, pixel_mean=mean, pixel_scale=scale, target=fitted
    )
    info = partition.describe(
        id=digest.hexdigest()[:ID_LENGTH],
        name=images.name,
        options=options,
        columns=[],
        input_shape=list(shape),
        thumbnails=thumbnails,
        warnings=[
            *images.warnings,
            *split_warnings,
            *partition.warnings,
            *([] if options.task else doubt_about_floats(targets, partition.visible)),
            *size_warnings,
            *_range_warnings(value_range),
        ],
    )
    (folder / files.PREPROCESSING_FILE).write_bytes(preprocessing.model_dump_json().encode())
    partition.write(folder)
    write_sample(folder, [(each.values, each.values) for each in targets], partition.visible)
    files.write_info(folder, info)
    return info


def _check_options(images: ImageCollection, options: DatasetOptions) -> None:
    # Naming the labels by their own name does no harm.
    if options.targets and options.targets != list(images.labels):
        raise InvalidInput(
            f"{images.name} holds images, which bring their own labels. Leave target out."
        )
    for option in SPLIT_OPTIONS:
        if getattr(options, option):
            raise InvalidInput(
                f"{images.name} holds images, which have no columns. Leave {option} out, and to "
                "split them yourself, use folders or arrays named train, val and test."
            )


def _partition(images: ImageCollection, options: DatasetOptions) -> tuple[Partition, list[str]]:
    given, warnings = images.split, []
    if given is not None and not (given == TEST).any():
        given, pool = given.copy(), given == TRAIN
        given[pool] = draw_test(hash_groups(images.fingerprints[pool]), options.seed)
        warnings.append("Your split has no test images, so a fifth of train is set aside.")
    by: SplitBy = "random" if given is None else "given"
    division = Division(by, hash_groups(images.fingerprints), given)
    read = partial(_read_targets, images, options)
    return partition_rows(images.name, "image", division, read, options.seed), warnings


def _read_targets(images: ImageCollection, options: DatasetOptions, visible: Mask) -> list[Target]:
    task = options.task or images.task
    if not images.labels_are_folders or task == "regression":
        table = type_table(RawTable(images.labels, [], NPZ), images.name, ReadOptions())
        return read_targets(table, list(images.labels), task, options.keep_wild_targets, visible)
    # Unlike a cell, a folder is named on purpose: NA is a class, and so is A beside a.
    [(name, labels)] = images.labels.items()
    in_train = labels.filter(visible if images.split is None else images.split == TRAIN)
    case_counts = in_train.n_unique() > in_train.str.to_lowercase().n_unique()
    keys = labels if case_counts else labels.str.to_lowercase()
    return [class_target(name, labels, keys, visible, images.name)]


def _range_warnings(value_range: ValueRange | None) -> list[str]:
    if value_range is None or (value_range.low, value_range.high) in ((0, 1), (0, 255)):
        return []
    return [
        f"The training images' values run from {value_range.low:g} to {value_range.high:g}, "
        "and are rescaled to 0 to 255."
    ]
