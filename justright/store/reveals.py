"""The record of every reading of a dataset's test rows."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, insert, select

from justright.models import ModelSummary, Reveal, Revealed, Score
from justright.store import families
from justright.store.tables import dataset, model, reveal


def add(tx: Connection, family: str, scored: ModelSummary, score: Score, caller: str) -> Revealed:
    """A dataset made again from one file is no fresh test set, so a family shares its reveals."""
    place = {"family": family, "number": families.count_one(tx, family, "reveals")}
    row = {**place, "dataset_id": scored.dataset_id, "model_id": scored.id, "caller": caller}
    tx.execute(insert(reveal).values(**row, loss=score.loss, error=score.error, score=score))
    return _with_history(tx, family, scored.id, score)


def latest_of_model(tx: Connection, model_id: str) -> Revealed | None:
    query = select(reveal).where(reveal.c.model_id == model_id).order_by(reveal.c.number.desc())
    row = tx.execute(query.limit(1)).first()
    return _with_history(tx, row.family, model_id, Score(**row.score)) if row else None


def of_datasets(tx: Connection, dataset_ids: Collection[str]) -> dict[str, list[Reveal]]:
    """Each dataset's reveals, oldest first."""
    own = (reveal.c[name] for name in Reveal.model_fields if name in reveal.c)
    query = (
        select(dataset.c.id, *own, model.c.id.is_(None).label("model_deleted"))
        .join_from(dataset, reveal, reveal.c.family == dataset.c.family)
        .outerjoin(model, model.c.id == reveal.c.model_id)
        .where(dataset.c.id.in_(dataset_ids))
        .order_by(reveal.c.number)
    )
    found = defaultdict(list)
    for row in tx.execute(query).mappings():
        found[row["id"]].append(Reveal.model_validate(dict(row)))
    return found


def _with_history(tx: Connection, family: str, model_id: str, score: Score) -> Revealed:
    counts = select(func.count(), func.count(reveal.c.model_id.distinct()))
    reveals, models = tx.execute(counts.where(reveal.c.family == family)).one()
    revealed = Revealed(**dict(score), model_id=model_id, reveals=reveals, models_compared=models)
    if models > 1:
        revealed.warnings.append(
            f"This test set has been used to compare {models} models. If you choose among them by "
            "these scores, the winner's flatters it. Choose on validation figures."
        )
    return revealed
