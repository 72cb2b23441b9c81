"""Small tables, and the steps that upload a file."""

import random

HOSTILE = '<img src=x onerror=alert(1)><b>"$'


def table(header, label_of, rows=200):
    numbers = random.Random(0)
    pairs = [(numbers.gauss(0, 1), numbers.gauss(0, 1)) for _ in range(rows)]
    return "\n".join([header, *(f"{a},{b},{label_of(a + b)}" for a, b in pairs)])


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


def pick_file(page, name, content):
    page.goto("/datasets")
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def upload(page, name, text, target):
    pick_file(page, name, text)
    page.get_by_label("Target").select_option(target)
    confirm_upload(page)


def make_dataset(page):
    """The id of the new dataset, whose page is then open."""
    page.get_by_role("button", name="Make the dataset").click()
    page.wait_for_url("**/datasets/*")
    return page.url.rpartition("/")[2]


def confirm_upload(page):
    """The id of the new dataset, for which the form of a new job is then open."""
    dataset_id = make_dataset(page)
    page.get_by_role("link", name="Train", exact=True).click()
    page.wait_for_url("**/jobs/new?dataset=*")
    return dataset_id
