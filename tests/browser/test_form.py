"""The form follows the spec's schema, whatever is added to it."""

from typing import Annotated, Literal

import pytest
from playwright.sync_api import expect
from pydantic import BaseModel, Field

from justright.app.pages.assets import static_url
from justright.app.pages.fields import fields_of
from justright.app.pages.rendering import templates
from justright.spec.jobs import TrainJob
from tests.browser.reading import job_id_of


class Step(BaseModel):
    type: Literal["step"] = "step"
    at: tuple[int, ...] = (10, 20)


class Cosine(BaseModel):
    type: Literal["cosine"] = "cosine"


class Limits(BaseModel):
    seconds: float = 1.5


class EveryShape(BaseModel):
    rate: float = 0.001
    count: int = 3
    flag: bool = False
    maybe_flag: bool | None = None
    clip: float | None = None
    name: str = "007"
    mode: Literal["a", "b"] | None = "a"
    bits: Literal[4, 8] = 8
    size: int | Literal["auto"] = "auto"
    widths: list[float] | None = None
    pair: tuple[int, int] = (1, 2)
    limits: Limits = Limits(seconds=2)
    maybe_limits: Limits | None = None
    schedule: Annotated[Step | Cosine, Field(discriminator="type")] | None = None
    table: dict[str, list[int]] = {}


EVERYTHING_CHANGED = EveryShape(
    rate=1e9,
    count=123456789012,
    flag=True,
    maybe_flag=False,
    clip=0.1234567891,
    name="1e3",
    mode=None,
    bits=4,
    size=5,
    widths=[1e-7, 2],
    pair=(3, 4),
    limits=Limits(seconds=0),
    maybe_limits=Limits(),
    schedule=Step(at=()),
    table={"a": [1]},
)


def read_back(page):
    script = """async (module) =>
        JSON.stringify((await import(module)).readSpec(document.querySelector("main form")).spec)"""
    return page.evaluate(script, static_url("js/forms/spec.js"))


@pytest.mark.parametrize("spec", [EveryShape(), EVERYTHING_CHANGED], ids=["defaults", "changed"])
def test_a_field_of_any_shape_reads_back_as_it_was_shown(page, spec):
    fields = fields_of(EveryShape.model_json_schema(), spec.model_dump(mode="json"))
    form = templates.from_string("""{% from "parts/fields.html" import some_then_more %}
        <form data-widget="group">{{ some_then_more(fields, "", 3) }}</form>""")
    markup = form.render(fields=list(fields.values()))
    page.locator("main").evaluate("(main, markup) => { main.innerHTML = markup; }", markup)

    assert [key for key, field in fields.items() if field.widget == "json"] == ["table"]
    assert EveryShape.model_validate_json(read_back(page), strict=True) == spec


def test_every_regularizer_can_be_picked_at_its_defaults(page, site):
    dataset_id = site.sample("digit_images")
    page.goto(f"/jobs/new?dataset={dataset_id}")
    picker = page.locator('[data-key="regularizers"]')
    picker.locator("> details > summary").click()
    for checkbox in picker.locator(".toggle > .check input").all():
        checkbox.check()

    listed = TrainJob.model_json_schema()["properties"]["regularizers"]["items"]
    tags = listed["discriminator"]["mapping"]
    expected = TrainJob(dataset_id=dataset_id, regularizers=[{"type": tag} for tag in tags])
    picked = TrainJob.model_validate_json(read_back(page))
    assert set(picked.regularizers) == set(expected.regularizers)
    assert picked.model_copy(update={"regularizers": ()}) == TrainJob(dataset_id=dataset_id)


def test_a_new_job_starts_from_the_settings_of_an_old_one(page, site):
    old = site.submit(
        site.sample(),
        seed=7,
        network={"type": "linear"},
        training={"max_epochs": 2, "optimizer": "sgd", "momentum": 0.5, "clip_norm": 2.5},
        regularizers=[{"type": "dropout", "input_rate": 0.1}, {"type": "mixup"}],
    )
    site.sample("wine")
    page.goto(f"/jobs/{old}")
    page.get_by_role("link", name="Clone").click()
    expect(page.get_by_label("Momentum")).to_be_visible()
    page.get_by_role("button", name="Start training").click()

    new = job_id_of(page)
    assert new != old
    assert site.wait_for_job(new)["spec"] == site.job(old)["spec"]


def test_errors_show_beside_their_fields(sign_in, site):
    page = sign_in(site, refusals=True)
    page.goto(f"/jobs/new?dataset={site.sample()}")
    page.get_by_role("checkbox", name="Dropout").check()
    wrong = {"Rate": "2", "Learning rate": "-1", "Hidden layers": "8, wide"}
    for label, text in wrong.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Start training").click()

    for label, words in zip(wrong, ["less than", "greater than 0", "'wide'"], strict=True):
        control = page.get_by_label(label, exact=True)
        expect(control).to_have_attribute("aria-invalid", "true")
        expect(control.locator("..").locator(".field-error")).to_contain_text(words)
    expect(page.locator('[aria-invalid="true"]:focus')).to_be_visible()

    for label in wrong:
        page.get_by_label(label, exact=True).fill("")
    expect(page.locator(".field-error")).to_have_count(0)
    page.get_by_label("Hidden layers").fill("1000000, 1000000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("memory")
