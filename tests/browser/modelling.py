"""Tiny models of tables, and the steps that use a model's page."""

import json
import random
import shlex

from tests.browser.uploading import HOSTILE, quoted

AWKWARD = f"{HOSTILE}', `id`"  # for a page, a chart, a CSV and a shell
DROPOUT = [{"type": "dropout", "rate": 0.3}]


def customers(seed, splits=("train", "train", "validation", "test")):
    """Another seed gives another dataset, with its own reveals."""
    numbers = random.Random(seed)
    lines = [f"{quoted(AWKWARD)},town,joined,split,label"]
    for row in range(120):
        size, town = numbers.gauss(0, 1), numbers.choice(["north", "south"])
        label = quoted(AWKWARD) if size + numbers.gauss(0, 1) > 0 else "plain"
        lines.append(f"{size},{town},2024-03-{row % 28 + 1},{splits[row % len(splits)]},{label}")
    return "\n".join(lines)


def add_table(site, text, **options):
    files = {"file": ("table.csv", text)}
    return site.http.post("/datasets", files=files, data=options).raise_for_status().json()["id"]


def add_customers(site, seed, **options):
    return add_table(site, customers(seed, **options), target="label", split_column="split")


def train(site, dataset_id, **spec):
    """The model, as the API describes it."""
    tiny = {"network": {"type": "mlp", "hidden": [8]}, "training": {"max_epochs": 2}}
    job = site.wait_for_job(site.submit(dataset_id, **tiny, **spec))
    return site.http.get(f"/models/{job['model_id']}").raise_for_status().json()


def reveals(site, model):
    return site.http.get(f"/datasets/{model['dataset_id']}").json()["reveals"]


def reveal(page, site, model):
    """Press the button, and give the score that it put on record."""
    page.get_by_role("button", name="Reveal and record").click()
    page.locator("#test .figures").wait_for()
    return site.http.get(f"/models/{model['id']}").json()["test"]


def drawn(page, name, place=0):
    """A figure's plot, once it is drawn."""
    plot = page.locator(f'[data-figure="{name}"] .plot').nth(place)
    plot.scroll_into_view_if_needed()
    plot.locator(".main-svg").first.wait_for()
    return plot


def traces(plot):
    return plot.evaluate("(plot) => plot.data")


def give_file(page, name, content, kind="text/csv"):
    file = {"name": name, "mimeType": kind, "buffer": content}
    page.locator("#predict input[type=file]").set_input_files(file)


def shown_curl(page):
    """Its words, as a shell reads them."""
    return shlex.split(page.locator('[data-part="curl"]').text_content().replace("\\\n", ""))


def repeat_shown_request(page, site):
    _, url, *_, body = shown_curl(page)
    return site.http.post(url, json=json.loads(body)).raise_for_status().json()["predictions"][0]
