"""Record who made each token, so that removing a user can revoke those that they made for others."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

# The audit trail describes a token as "NAME (token ID of HOLDER)". Only the name can hold brackets.
_TOKEN_ID = re.compile(r"\(token (\d+) of [^()]*\)\Z")


def upgrade() -> None:
    op.add_column("tokens", sa.Column("created_by", sa.Text(), nullable=True))
    connection = op.get_bind()
    tokens = sa.table("tokens", sa.column("id"), sa.column("created_by"))
    entries = connection.execute(
        sa.text("SELECT actor, \"after\" FROM audit WHERE action = 'token.create' ORDER BY id")
    )
    for actor, description in entries.all():
        token_id = _TOKEN_ID.search(description or "")
        if token_id:
            connection.execute(tokens.update().where(tokens.c.id == int(token_id[1])).values(created_by=actor))
