"""Format 1: the first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "lineage_ai_chunks",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("index_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_ai_chunks")),
    )
    op.create_index(op.f("ix_lineage_ai_chunks_index_key"), "lineage_ai_chunks", ["index_key"])
    op.create_table(
        "lineage_ai_replies",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("id_key", _KEY, nullable=False),
        sa.Column("agent_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_ai_replies")),
    )
    op.create_index(op.f("ix_lineage_ai_replies_id_key"), "lineage_ai_replies", ["id_key"])
    op.create_index(op.f("ix_lineage_ai_replies_agent_key"), "lineage_ai_replies", ["agent_key"])
    op.create_table(
        "lineage_answers",
        sa.Column("key", sa.String(length=32), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_answers")),
    )
    op.create_table(
        "lineage_checks",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name_key", _KEY, nullable=False),
        sa.Column("series_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("report_digest", sa.String(length=32), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_checks")),
    )
    op.create_index(op.f("ix_lineage_checks_name_key"), "lineage_checks", ["name_key"])
    op.create_table(
        "lineage_contents",
        sa.Column("hash", sa.String(length=32), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name=op.f("pk_lineage_contents")),
    )
    op.create_table(
        "lineage_conversations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("by_writer", sa.Boolean(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("updated", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lineage_conversations")),
    )
    op.create_index(op.f("ix_lineage_conversations_updated"), "lineage_conversations", ["updated"])
    op.create_table(
        "lineage_messages",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("conversation", "position", name=op.f("pk_lineage_messages")),
    )
    op.create_table(
        "lineage_uploads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("lineage", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lineage_uploads")),
    )
    op.create_index(op.f("ix_lineage_uploads_conversation"), "lineage_uploads", ["conversation"])
    op.create_table(
        "lineage_marks",
        sa.Column("reader", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("found_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("progress", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("reader", "name", name=op.f("pk_lineage_marks")),
    )
    op.create_index("lineage_marks_by_name", "lineage_marks", ["name"])
    op.create_index("lineage_marks_by_state", "lineage_marks", ["reader", "state", "updated_at"])
    op.create_table(
        "lineage_now_checks",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_now_checks")),
    )
    op.create_index(op.f("ix_lineage_now_checks_name_key"), "lineage_now_checks", ["name_key"])
    op.create_table(
        "lineage_now_datasets",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=True),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_now_datasets")),
    )
    op.create_table(
        "lineage_now_definitions",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("dataset_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("namespace", sa.Text(), nullable=True),
        sa.Column("job", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("hash", sa.String(length=32), nullable=False),
        sa.Column("body", sa.Text(), nullable=True),
        sa.Column("disagreements", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_now_definitions")),
    )
    op.create_index(
        op.f("ix_lineage_now_definitions_dataset_key"), "lineage_now_definitions", ["dataset_key"]
    )
    op.create_table(
        "lineage_now_edges",
        sa.Column("definition_key", _KEY, nullable=False),
        sa.Column("source_key", _KEY, nullable=False),
        sa.Column("target_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("source_dataset_key", _KEY, nullable=False),
        sa.Column("source_column", sa.Text(), nullable=True),
        sa.Column("target_column", sa.Text(), nullable=True),
        sa.Column("subtype", sa.Text(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.Column("rest", sa.Text(), nullable=True),
    )
    op.create_index(op.f("ix_lineage_now_edges_definition_key"), "lineage_now_edges", ["definition_key"])
    op.create_index(op.f("ix_lineage_now_edges_source_key"), "lineage_now_edges", ["source_key"])
    op.create_index(op.f("ix_lineage_now_edges_target_key"), "lineage_now_edges", ["target_key"])
    op.create_table(
        "lineage_now_gaps",
        sa.Column("definition_key", _KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("blind", sa.Boolean(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_index(op.f("ix_lineage_now_gaps_definition_key"), "lineage_now_gaps", ["definition_key"])
    op.create_table(
        "lineage_now_inputs",
        sa.Column("definition_key", _KEY, nullable=False),
        sa.Column("dataset_key", _KEY, nullable=False),
    )
    op.create_index(op.f("ix_lineage_now_inputs_dataset_key"), "lineage_now_inputs", ["dataset_key"])
    op.create_index(op.f("ix_lineage_now_inputs_definition_key"), "lineage_now_inputs", ["definition_key"])
    op.create_table(
        "lineage_now_logic",
        sa.Column("definition_key", _KEY, nullable=False),
        sa.Column("column_key", _KEY, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("steps", sa.Text(), nullable=True),
    )
    op.create_index(op.f("ix_lineage_now_logic_column_key"), "lineage_now_logic", ["column_key"])
    op.create_index(op.f("ix_lineage_now_logic_definition_key"), "lineage_now_logic", ["definition_key"])
    op.create_table(
        "lineage_now_mentions",
        sa.Column("report_id", _KEY, nullable=False),
        sa.Column("hash", sa.String(length=32), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name_key", _KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("folded_key", _KEY, nullable=True),
        sa.Column("same_as_key", _KEY, nullable=True),
    )
    op.create_index(op.f("ix_lineage_now_mentions_folded_key"), "lineage_now_mentions", ["folded_key"])
    op.create_index(op.f("ix_lineage_now_mentions_same_as_key"), "lineage_now_mentions", ["same_as_key"])
    op.create_index(op.f("ix_lineage_now_mentions_name_key"), "lineage_now_mentions", ["name_key"])
    op.create_index(op.f("ix_lineage_now_mentions_report_id"), "lineage_now_mentions", ["report_id"])
    op.create_table(
        "lineage_now_names",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=True),
        sa.Column("last_part_key", _KEY, nullable=False),
        sa.Column("dataset_key", _KEY, nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_now_names")),
    )
    op.create_index(op.f("ix_lineage_now_names_dataset_key"), "lineage_now_names", ["dataset_key"])
    op.create_index(op.f("ix_lineage_now_names_last_part_key"), "lineage_now_names", ["last_part_key"])
    op.create_table(
        "lineage_now_reads",
        sa.Column("definition_key", _KEY, nullable=False),
        sa.Column("source_key", _KEY, nullable=False),
    )
    op.create_index(op.f("ix_lineage_now_reads_definition_key"), "lineage_now_reads", ["definition_key"])
    op.create_index(op.f("ix_lineage_now_reads_source_key"), "lineage_now_reads", ["source_key"])
    op.create_table(
        "lineage_now_runs",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_now_runs")),
    )
    op.create_index(op.f("ix_lineage_now_runs_name_key"), "lineage_now_runs", ["name_key"])
    op.create_table(
        "lineage_outbox",
        sa.Column("id", _KEY, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("sent_to", sa.Text(), nullable=True),
        sa.Column("parked_at", sa.Double(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lineage_outbox")),
        sqlite_autoincrement=True,
    )
    op.create_index("lineage_outbox_by_queue", "lineage_outbox", ["channel", "queue", "parked_at", "id"])
    op.create_table(
        "lineage_positions",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_lineage_positions")),
    )
    op.create_table(
        "lineage_received",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("family_key", _KEY, nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_received")),
    )
    op.create_index(op.f("ix_lineage_received_family_key"), "lineage_received", ["family_key"])
    op.create_table(
        "lineage_reports",
        sa.Column("id", _KEY, autoincrement=False, nullable=False),
        sa.Column("unit_key", _KEY, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("code_digest", sa.String(length=32), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("last_seen", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=True),
        sa.Column("overtaken", sa.BigInteger(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("commit_id", sa.Text(), nullable=True),
        sa.Column("code_version", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lineage_reports")),
    )
    op.create_index(op.f("ix_lineage_reports_digest"), "lineage_reports", ["digest"])
    op.create_index("ix_lineage_reports_unit", "lineage_reports", ["unit_key", "until"])
    op.create_table(
        "lineage_runs",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("name_key", _KEY, nullable=False),
        sa.Column("series_key", _KEY, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("report_digest", sa.String(length=32), nullable=True),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_runs")),
    )
    op.create_index(op.f("ix_lineage_runs_name_key"), "lineage_runs", ["name_key"])
    op.create_table(
        "lineage_scanned_units",
        sa.Column("key", _KEY, autoincrement=False, nullable=False),
        sa.Column("source_key", _KEY, nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("schema_digest", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_lineage_scanned_units")),
    )
    op.create_index(op.f("ix_lineage_scanned_units_source_key"), "lineage_scanned_units", ["source_key"])
    op.create_table(
        "lineage_staged",
        sa.Column("unit_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("inputs", sa.String(length=32), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("schemas", sa.LargeBinary(), nullable=False),
        sa.Column("lineage", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("unit_key", "inputs", name=op.f("pk_lineage_staged")),
    )
    op.create_table(
        "lineage_statements",
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("hash", sa.String(length=32), nullable=False),
        sa.Column("folded_key", _KEY, nullable=True),
    )
    op.create_index(op.f("ix_lineage_statements_digest"), "lineage_statements", ["digest"])
    op.create_index(op.f("ix_lineage_statements_folded_key"), "lineage_statements", ["folded_key"])
