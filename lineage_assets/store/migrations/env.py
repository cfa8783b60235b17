"""Alembic's entry point. `store.migrate` passes a connection that is already in a transaction."""

from alembic import context

from lineage_assets.store.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
