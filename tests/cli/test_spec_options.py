import pytest

from justright.cli.spec_options import describe_choices, train_spec, varied
from justright.errors import InvalidInput
from justright.spec.jobs import TrainJob
from justright.spec.networks import Linear, Mlp
from justright.spec.regularizers import L2, Dropout


def test_with_no_options_every_default_is_the_specs():
    assert train_spec({"seed": None, "network.hidden": None}, [], []) == TrainJob(dataset_id="")


def test_regularizers_take_fields_or_keep_their_defaults():
    spec = train_spec({}, ["l2", "dropout:rate=0.3, input_rate=.1"], [])

    assert spec.regularizers == (L2(), Dropout(rate=0.3, input_rate=0.1))


@pytest.mark.parametrize("choice", list(describe_choices("regularizers")))
def test_each_regularizer_in_the_help_can_be_pasted_as_it_is(choice):
    name = choice.partition(":")[0]

    assert train_spec({}, [choice], []) == train_spec({}, [name], [])


@pytest.mark.parametrize("widths", ["[64,32]", "64,32"])
def test_set_reaches_any_field_and_wins_over_a_plain_option(widths):
    spec = train_spec(
        {"training.batch_size": 8, "training.max_epochs": 3},
        [],
        ["training.batch_size=16", "training.precision=fp32", f"network.hidden={widths}"],
    )

    assert (spec.training.batch_size, spec.training.max_epochs) == (16, 3)
    assert spec.training.precision == "fp32"
    assert spec.network == Mlp(hidden=(64, 32))


def test_a_network_is_chosen_by_name():
    assert train_spec({"network.type": "linear"}, [], []).network == Linear()


@pytest.mark.parametrize(
    ("regularizers", "assignments", "message"),
    [
        (["dropuot"], [], "there is no 'dropuot'. Choose from .*'dropout'"),
        (["dropout:rate=1.5"], [], "dropout.rate: Input should be less than"),
        (["dropout:rat=0.1"], [], "no field regularizers.dropout.rat. Did you mean 'rate'"),
        (["dropout:0.3"], [], "'0.3' is not NAME=VALUE"),
        (["l2", "l2"], [], "'l2' is listed twice"),
        ([], ["training.momentun=0.5"], "Did you mean 'momentum'"),
        ([], ["training.learning_rate=NaN"], "training.learning_rate: .*finite"),
        ([], ["seed=1", "seed.low=2"], "'seed' has no fields"),
        ([], ["seed"], "'seed' is not NAME=VALUE"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(regularizers, assignments, message):
    with pytest.raises(InvalidInput, match=message):
        train_spec({}, regularizers, assignments)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0,0.1", [0, 0.1]),
        ("[64],[8,8]", [[64], [8, 8]]),
        ("adam, sgd", ["adam", "sgd"]),
        ("1e-4..0.1:log", {"low": "1e-4", "high": "0.1", "log": True}),
    ],
)
def test_vary_takes_numbers_lists_words_and_ranges(text, values):
    assert varied(f"a.b={text}") == ("a.b", values)
