"""Runs on the connection, and inside the transaction, that the caller has opened."""

from alembic import context

from skillpin_models import Base

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True
)
context.run_migrations()
