"""Alembic's entry point. justright.store.migrate hands it a connection."""

from alembic import context

from justright.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
