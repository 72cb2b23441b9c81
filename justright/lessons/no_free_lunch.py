"""One network on the same inputs twice: with coin tosses for labels, and with a rule."""

from justright.lessons.drawing import EPOCH, series
from justright.lessons.lab import Fits, Lab
from justright.lessons.populations import CHANCE, CLEARLY_LEARNT, same_sign_data
from justright.results import Axis, LessonResult, Marker, Panel
from justright.spec.lessons import NoFreeLunch

_UNSEEN_ROWS = 8000


def teach(lesson: NoFreeLunch, lab: Lab) -> LessonResult:
    run = lab.run_spec(
        width=lesson.width, max_epochs=lesson.epochs, batch_size=64, learning_rate=0.003
    )
    random, ruled = (
        lab.train([run], same_sign_data(lab, lesson.rows, label_noise, _UNSEEN_ROWS))
        for label_noise in (CHANCE, 0)
    )
    train, unseen = random.curve("train_error")[-1], random.curve("val_error")[-1]
    with_rule = ruled.curve("val_error")[-1]

    if train == 0:
        seen = f"The network learns all {lesson.rows:,} random labels by heart, yet"
    else:
        seen = f"The network still gets {train:.1%} of its {lesson.rows:,} random labels wrong, and"
    if with_rule < CLEARLY_LEARNT:
        moral = "so what carries over to new rows is the pattern in the data, not the fit"
    else:
        moral = "so it needs more rows, width or epochs to find even a pattern that is there"
    return LessonResult(
        summary=f"{seen} its error on unseen rows is {unseen:.1%}, where guessing gets 50%. "
        f"With labels that follow a rule its unseen error is {with_rule:.1%}, {moral}.",
        figures={
            "train_error": train,
            "unseen_error": unseen,
            "train_error_with_rule": ruled.curve("train_error")[-1],
            "unseen_error_with_rule": with_rule,
        },
        panels=[_panel("Random labels", random), _panel("Labels that follow a rule", ruled)],
    )


def _panel(title: str, fits: Fits) -> Panel:
    train, unseen = fits.curve("train_error"), fits.curve("val_error")
    return Panel(
        title=title,
        x=EPOCH,
        y=Axis(title="Error rate", scale="percent", limits=(-0.02, max(0.6, *train, *unseen))),
        series=[
            series("Train", fits.epochs, train, "blue"),
            series("Unseen", fits.epochs, unseen, "orange"),
        ],
        markers=[Marker(label="chance", y=CHANCE)],
    )
