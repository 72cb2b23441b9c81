"""The record of every reading of a dataset's test rows."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, insert, select, update

from justright.models import ModelSummary, Reveal, Revealed, Score
from justright.store.tables import dataset, reveal

# A dataset made again from one file is no fresh test set, so a family shares its reveals.
_asked = dataset.alias("asked")
_OF_FAMILY = reveal.join(dataset, dataset.c.id == reveal.c.dataset_id).join(
    _asked, _asked.c.family == dataset.c.family
)


def add(tx: Connection, model: ModelSummary, score: Score, caller: str) -> Revealed:
    # The family's first row is locked until the commit, so that no two reveals get one number.
    family = select(_asked.c.family).where(_asked.c.id == model.dataset_id).scalar_subquery()
    members = select(dataset.c.id).where(dataset.c.family == family)
    first = tx.scalar(members.order_by(dataset.c.created_at, dataset.c.id).limit(1))
    tx.execute(update(dataset).where(dataset.c.id == first).values(name=dataset.c.name))
    number = _counts(tx, model.dataset_id)[0] + 1
    row = {"dataset_id": model.dataset_id, "number": number, "model_id": model.id, "caller": caller}
    tx.execute(insert(reveal).values(**row, loss=score.loss, error=score.error, score=score))
    return _with_history(tx, model.dataset_id, model.id, score)


def latest_of_model(tx: Connection, model_id: str) -> Revealed | None:
    query = select(reveal).where(reveal.c.model_id == model_id).order_by(reveal.c.number.desc())
    row = tx.execute(query.limit(1)).first()
    return _with_history(tx, row.dataset_id, model_id, Score(**row.score)) if row else None


def of_datasets(tx: Connection, dataset_ids: Collection[str]) -> dict[str, list[Reveal]]:
    """Each dataset's reveals, oldest first."""
    query = select(_asked.c.id, *(reveal.c[name] for name in Reveal.model_fields))
    query = (
        query.select_from(_OF_FAMILY).where(_asked.c.id.in_(dataset_ids)).order_by(reveal.c.number)
    )
    found = defaultdict(list)
    for row in tx.execute(query).mappings():
        found[row["id"]].append(Reveal.model_validate(dict(row)))
    return found


def _counts(tx: Connection, dataset_id: str) -> tuple[int, int]:
    query = select(func.count(), func.count(reveal.c.model_id.distinct())).select_from(_OF_FAMILY)
    reveals, models = tx.execute(query.where(_asked.c.id == dataset_id)).one()
    return reveals, models


def _with_history(tx: Connection, dataset_id: str, model_id: str, score: Score) -> Revealed:
    reveals, models = _counts(tx, dataset_id)
    revealed = Revealed(**dict(score), model_id=model_id, reveals=reveals, models_compared=models)
    if models > 1:
        revealed.warnings.append(
            f"This test set has been used to compare {models} models. If you choose among them by "
            "these scores, the winner's flatters it. Choose on validation figures."
        )
    return revealed
