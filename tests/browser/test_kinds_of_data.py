"""Images and several targets, from the upload to the job's page."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from justright.app.pages.settings_text import headline
from justright.spec.jobs import TrainJob
from tests.browser.reading import chart, job_id_of
from tests.browser.uploading import confirm_upload, make_dataset, pick_file, table
from tests.data.images import class_folders, npz, zipped
from tests.support.service import Server


def test_a_zip_needs_no_target_and_its_page_shows_each_class(page, site):
    files = class_folders(classes=["<b>cat", "dog"], each=20) | {"dog/torn.png": b"no image"}
    pick_file(page, "pets.zip", zipped(files))
    page.get_by_label("Image size").fill("12")
    expect(page.get_by_label("Target")).to_be_hidden()
    dataset = site.http.get(f"/datasets/{make_dataset(page)}").json()

    expect(page.locator("main")).to_contain_text("12 × 12 pixels, in colour")
    expect(page.locator("section.notice.warning")).to_contain_text("torn.png")
    tallies = zip(["<b>cat", "dog"], dataset["class_counts"], strict=True)
    expect(page.locator(".classes li")).to_have_text([f"{c} {n} in train" for c, n in tallies])
    dogs = page.get_by_role("img", name="Training images of dog")
    expect(dogs).to_have_js_property("naturalHeight", 128)
    expect(dogs).to_have_css("object-position", "0px -64px")


def test_thumbnails_need_a_token_and_images(site):
    path = f"/datasets/{site.sample('digit_images')}/thumbnails"

    assert Image.open(io.BytesIO(site.http.get(path).content)).size == (8 * 64, 10 * 64)
    assert httpx.get(f"{site.url}/api/v1{path}", trust_env=False).status_code == 401
    assert site.http.get(f"/datasets/{site.sample()}/thumbnails").status_code == 404


def test_an_npz_of_rows_brings_its_own_target(page, site):
    x = np.random.default_rng(0).normal(size=(100, 3))
    pick_file(page, "rows.npz", npz(x=x, y=(x.sum(axis=1) > 0).astype(int)))

    assert site.http.get(f"/datasets/{confirm_upload(page)}").json()["targets"] == ["y"]


def test_several_targets_are_scored_in_standard_deviations(page, site):
    pick_file(page, "two.csv", table("a,b,heat,cold", lambda score: f"{score},{score**3}"))
    page.get_by_label("Target", exact=True).select_option("heat")
    page.get_by_role("button", name="add another").click()
    page.get_by_label("Another target").select_option("cold")
    assert site.http.get(f"/datasets/{confirm_upload(page)}").json()["targets"] == ["heat", "cold"]
    page.get_by_label("Epoch limit").fill("2")

    page.get_by_role("button", name="Start training").click()

    expect(chart(page, "loss").locator(".ytitle")).to_have_text("RMSE, in standard deviations")
    expect(page.locator("main")).not_to_contain_text("target's units")


def test_the_form_offers_what_suits_the_dataset_and_a_slow_start_says_so(sign_in, embedded_env):
    backbones = ["/models/my_net", "acme/small"]
    with Server(embedded_env | {"JUSTRIGHT_BACKBONES": ",".join(backbones)}) as server:
        images, rows = server.sample("digit_images"), server.sample()
        page = sign_in(server, refusals=True)
        page.goto(f"/jobs/new?dataset={rows}")
        network, augment = page.locator("#network"), page.locator('[id="regularizers.augment"]')
        expect(network.locator("option:enabled")).to_have_text(["MLP", "Linear"])
        expect(augment).to_be_disabled()

        page.get_by_label("Dataset").select_option(images)
        expect(augment).to_be_enabled()
        network.select_option("pretrained")
        expect(page.get_by_label("Backbone", exact=True).locator("option")).to_have_text(backbones)

        page.get_by_label("Dataset").select_option(rows)
        page.get_by_role("button", name="Start training").click()
        expect(page.get_by_role("alert")).to_contain_text("is for images")

        # No worker runs here, so the stream stands in for one that is still on its first epoch.
        page.get_by_label("Dataset").select_option(images)
        page.get_by_role("button", name="Start training").click()
        job = server.http.get(f"/jobs/{job_id_of(page)}").text
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        running = "event: job\ndata: " + job.replace('"queued"', '"running"') + "\n\n"
        page.route(
            "**/events*",
            lambda route: route.fulfill(body=running, content_type="text/event-stream"),
        )
        page.reload()
        expect(page.get_by_text("Working on the first epoch")).to_be_visible()
        expect(page.get_by_text("downloads a backbone")).to_be_visible()


@pytest.mark.parametrize(
    ("network", "regularizers", "text"),
    [
        ("lenet5", [], "LeNet-5 (20, 50) with no regularizer"),
        ("linear", [{"type": "l1", "method": "sign"}], "Linear with L1 (0.0001, method sign)"),
        (
            "resnet",
            [{"type": "augment", "flip": True}],
            "Residual CNN (width 32) with Augment (flip)",
        ),
        ("pretrained", [{"type": "augment"}], "Pretrained (facebook/dinov2-small) with Augment"),
        ("mlp", [{"type": "mixup"}], "MLP (128, 128) with Mixup (alpha 0.2)"),
    ],
)
def test_a_headline_names_the_settings_that_matter(network, regularizers, text):
    spec = TrainJob(dataset_id="any", network={"type": network}, regularizers=regularizers)

    assert headline(spec) == text
