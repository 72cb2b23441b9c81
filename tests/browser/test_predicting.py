"""Predicting in a model's page, and taking the model away."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.modelling import (
    AWKWARD,
    DROPOUT,
    add_customers,
    add_table,
    customers,
    give_file,
    repeat_shown_request,
    shown_curl,
    train,
)
from tests.data.images import zipped


@pytest.fixture(scope="module")
def model(embedded_service):
    return train(embedded_service, add_customers(embedded_service, seed=0), regularizers=DROPOUT)


def predict(page):
    page.get_by_role("button", name="Predict").click()


def test_a_typed_row_gets_what_the_shown_curl_gets(page, site, model):
    page.goto(f"/models/{model['id']}")
    page.get_by_label(AWKWARD).fill("1.5")
    page.get_by_label("town").select_option("south")
    page.get_by_label("joined").fill("")
    page.get_by_label("Monte Carlo dropout").check()

    predict(page)

    row = {AWKWARD: 1.5, "town": "south", "joined": None}
    assert json.loads(shown_curl(page)[-1]) == {"rows": [row]}
    answer = repeat_shown_request(page, site)
    expect(page.locator(".predicted")).to_have_text(answer["label"])
    expect(page.locator(".outputs li").filter(has_text=AWKWARD)).to_contain_text(
        f"{answer['probabilities'][AWKWARD]:.1%} · spread {answer['spread'][AWKWARD]:.1%}"
    )
    expect(page.locator(".prediction .warning")).to_contain_text("'joined' is missing")


def test_a_refusal_shows_in_the_form_until_it_is_mended(sign_in, site, model):
    page = sign_in(site, refusals=True)
    page.goto(f"/models/{model['id']}")
    page.get_by_label("joined").fill("soon")

    predict(page)

    problem = page.locator("#predict [data-problem]")
    expect(problem).to_contain_text("'soon'")
    page.get_by_role("button", name="Start again").click()
    predict(page)
    expect(page.locator(".predicted")).to_be_visible()
    expect(problem).to_be_hidden()


def test_a_file_shows_its_first_predictions_and_downloads_them_all(page, site, model):
    rows, path = customers(seed=9).encode(), f"/models/{model['id']}"
    page.goto(path)
    page.get_by_label("A file of rows").check()

    give_file(page, "it's;new.csv", rows)

    expect(page.locator(".prediction h3")).to_have_text("The first 10 of 120 predictions")
    answers = site.http.post(f"{path}/predict", files={"file": rows}).json()["predictions"]
    labels = [answer["label"] for answer in answers[:10]]
    expect(page.locator(".prediction td:nth-child(2)")).to_have_text(labels)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all 120").click()
    as_csv = site.http.post(f"{path}/predict?format=csv", files={"file": rows})
    assert download.value.path().read_bytes() == as_csv.content
    assert shown_curl(page)[-2:] == ["-F", 'file=@"it\'s;new.csv"']


def test_the_shown_lines_predict_from_the_bundle(page, model, tmp_path, monkeypatch, capsys):
    page.goto(f"/models/{model['id']}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    (tmp_path / "rows.csv").write_text(customers(seed=9))
    monkeypatch.chdir(tmp_path)

    exec(page.locator('[data-part="Python"]').text_content(), {})

    assert capsys.readouterr().out.count("'probabilities'") == 120


def test_one_of_hundreds_of_columns_is_found_and_a_value_has_its_interval(page, site):
    cells = np.random.default_rng(0).normal(size=(60, 201)).round(3).astype(str)
    text = "\n".join(map(",".join, [[f"x{place}" for place in range(201)], *cells]))
    page.goto(f"/models/{train(site, add_table(site, text, target='x200'))['id']}")
    expect(page.get_by_label("Monte Carlo dropout")).to_have_count(0)

    page.get_by_label("Find a column").fill("X173")
    page.locator(".row-fields input:visible").fill("2")
    predict(page)

    assert json.loads(shown_curl(page)[-1])["rows"][0]["x173"] == 2
    answer = repeat_shown_request(page, site)
    low, high = answer["interval"]
    expect(page.locator(".prediction dd")).to_have_text(
        [f"{answer['value']:#.4g}", f"Approximate 90% interval: {low:#.4g} to {high:#.4g}"]
    )


def test_an_image_gets_every_class_and_a_zip_gets_a_row_for_each_file(page, site):
    path = f"/models/{train(site, site.sample('digit_images'))['id']}"
    Image.linear_gradient("L").save(stream := io.BytesIO(), "PNG")
    image = stream.getvalue()
    (answer,) = site.http.post(f"{path}/predict", files={"file": image}).json()["predictions"]
    page.goto(path)

    give_file(page, "digit.png", image, "image/png")

    expect(page.locator(".predicted")).to_have_text(answer["label"])
    expect(page.locator(".outputs li")).to_have_count(10)
    expect(page.locator("#predict canvas")).to_be_visible()
    give_file(page, "two.zip", zipped({'a,"1".png': image, "b.png": image}), "application/zip")
    expect(page.locator(".prediction td:first-child")).to_have_text(['a,"1".png', "b.png"])
