"""One network, trained far past the epoch of its lowest validation loss."""

from justright.lessons.drawing import EPOCH, series
from justright.lessons.lab import Lab
from justright.lessons.populations import CLEARLY_LEARNT, same_sign_data
from justright.results import Axis, LessonResult, Marker, Panel
from justright.spec.lessons import LossBeforeError

_VALIDATION_ROWS = 4000
# With this many to sift, the network is sure of itself before it has found the two that matter.
_INPUTS = 20


def teach(lesson: LossBeforeError, lab: Lab) -> LessonResult:
    run = lab.run_spec(
        width=lesson.width, max_epochs=lesson.epochs, batch_size=64, learning_rate=0.003
    )
    data = same_sign_data(lab, lesson.rows, lesson.label_noise, _VALIDATION_ROWS, _INPUTS)
    fits = lab.train([run], data)
    loss, error, gap = map(fits.curve, ("val_loss", "val_error", "overconfidence_gap"))
    at_loss, at_error = int(loss.argmin()), int(error.argmin())
    loss_epoch, error_epoch = at_loss + 1, at_error + 1

    if error[at_error] > CLEARLY_LEARNT:
        seen = (
            f"The network hardly beats guessing, with a validation error of {error[at_error]:.1%} "
            "at best, so the order of the lowest loss and error tells nothing here."
        )
    elif at_loss < at_error:
        seen = (
            f"Validation loss is lowest at epoch {loss_epoch}, but validation error goes on to "
            f"fall from {error[at_loss]:.1%} to {error[at_error]:.1%} at epoch {error_epoch}."
        )
    else:
        seen = (
            f"Here loss does not turn first: validation loss is lowest at epoch {loss_epoch}, "
            f"and validation error at epoch {error_epoch}."
        )
    if gap[-1] > max(gap[at_loss], 0):
        why = (
            f"After the lowest loss, overconfidence grows from {gap[at_loss]:.1%} to "
            f"{gap[-1]:.1%}, which loss punishes and error ignores."
        )
    else:
        why = (
            f"The overconfidence gap is {gap[at_loss]:.1%} at the lowest loss and {gap[-1]:.1%} "
            "at the end, so there is no growing overconfidence for the loss to punish."
        )

    epochs = fits.epochs
    lowest_loss = Marker(label="lowest loss", x=loss_epoch)
    return LessonResult(
        summary=f"{seen} {why}",
        figures={
            "lowest_loss_epoch": loss_epoch,
            "lowest_error_epoch": error_epoch,
            "error_at_lowest_loss": error[at_loss],
            "lowest_error": error[at_error],
            "overconfidence_at_lowest_loss": gap[at_loss],
            "final_overconfidence": gap[-1],
        },
        panels=[
            Panel(
                title="Loss",
                x=EPOCH,
                y=Axis(title="Log loss"),
                series=[
                    series("Train", epochs, fits.curve("train_loss"), "blue"),
                    series("Validation", epochs, loss, "orange"),
                    series("Calibrated", epochs, fits.curve("calibrated_loss"), "green", "dotted"),
                ],
                markers=[lowest_loss],
            ),
            Panel(
                title="Validation error",
                x=EPOCH,
                y=Axis(title="Error rate", scale="percent"),
                series=[series("Validation", epochs, error, "orange")],
                markers=[
                    lowest_loss,
                    Marker(label="lowest error", x=error_epoch, y=error[at_error]),
                ],
            ),
            Panel(
                title="Overconfidence",
                x=EPOCH,
                y=Axis(title="Confidence minus accuracy", scale="percent"),
                series=[series("Overconfidence gap", epochs, gap, "purple")],
                markers=[lowest_loss, Marker(label="", y=0)],
            ),
        ],
    )
