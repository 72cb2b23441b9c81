"""What was decided about a file, in words, for the dataset's page and the command line."""

from justright.data.info import DatasetInfo
from justright.data.wording import counted, listed, quoted
from justright.spec.reading import DELIMITER_NAMES, Reading

_MARKS = {mark: name for name, mark in DELIMITER_NAMES.items()} | {".": "point"}


def decisions(dataset: DatasetInfo) -> dict[str, str]:
    """By label. What the file left nothing to decide about is left out."""
    options = dataset.options
    return {
        **(reading_decisions(dataset.reading) if dataset.reading else {}),
        **({"Also missing": listed(options.missing)} if options.missing else {}),
        "Task": f"{dataset.task}, {'as set' if options.task else 'from its labels'}",
        "Split": _split(dataset),
    }


def reading_decisions(reading: Reading) -> dict[str, str]:
    others = f" (not {listed(reading.other_sheets)})" if reading.other_sheets else ""
    found = {
        "Format": reading.format.replace("_", " "),
        "Sheet": reading.sheet and quoted(reading.sheet) + others,
        "Encoding": reading.encoding,
        "Delimiter": reading.delimiter and _MARKS.get(reading.delimiter, quoted(reading.delimiter)),
        "Header": {None: None, 0: "none"}.get(reading.header_row, f"row {reading.header_row}"),
        "Decimal mark": reading.decimal and _MARKS[reading.decimal],
        "Dates": reading.date_order and reading.date_order.replace("_", " "),
    }
    return {label: value for label, value in found.items() if value}


def _split(dataset: DatasetInfo) -> str:
    column, seed = quoted(dataset.split_column or ""), dataset.options.seed
    return {
        "random": f"at random, seed {seed}",
        "group": f"by the groups in {column}, seed {seed}",
        "time": f"by the time in {column}",
        "given": f"as {column} says" if dataset.split_column else "the file's own",
    }[dataset.split_by]


def sampled(dataset: DatasetInfo, rows: int) -> str:
    """Which rows a profile counts."""
    pooled = dataset.splits.train + dataset.splits.validation
    return f"{'all' if rows == pooled else f'{rows:,} of the'} {counted(pooled, 'non-test row')}"
