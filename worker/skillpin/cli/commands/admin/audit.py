"""The commands that print the audit trail, and the evidence for an audit."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skillpin.cli.context import Json, SourceFilter, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.outlets.evidence import EvidenceFormat
from skillpin.domain.skill.revision import short

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    skill: Annotated[str | None, typer.Option(help="Only this skill's, even a deleted one's.")] = None,
    source: SourceFilter = None,
    actor: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    action: Annotated[str | None, typer.Option(help="Only this kind of act, such as adopt.")] = None,
    limit: Annotated[int, typer.Option(min=0, max=10**9, help="The newest so many; 0 for all.")] = 200,
    json: Json = False,
) -> None:
    """Show who did what, when and why."""
    from skillpin.services.core.audit import AuditFilter, list_entries
    from skillpin.services.core.paging import Window

    cli = start(context, json)
    audit_filter = AuditFilter(skill, source, actor, action)
    newest_first = list_entries(cli.workspace, cli.actor, audit_filter, Window(limit or None))
    entries = newest_first[::-1]
    if cli.emit({"entries": entries}):
        return
    rows: list[Line] = [
        [
            formats.local_time(entry.at),
            entry.actor,
            entry.action,
            entry.skill or entry.source or formats.NONE,
            _change(entry.before, entry.after, entry.reason),
        ]
        for entry in entries
    ]
    if rows:
        cli.table(("WHEN", "WHO", "ACT", "SUBJECT", "CHANGE"), rows)
    else:
        cli.hint("No entry matches.")
    if limit and len(rows) == limit:
        cli.hint("There may be older entries. See them all with --limit 0.")


@app.command()
def evidence(
    context: typer.Context,
    format: Annotated[EvidenceFormat, typer.Option(case_sensitive=False, help="How to write it.")] = EvidenceFormat.CSV,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here, not to standard output.")] = None,
    json: Json = False,
) -> None:
    """Export every served skill for an audit: its digest, origin, licence, powers and approval."""
    from skillpin.services.outlets.evidence import export_evidence

    cli = start(context, json)
    text = export_evidence(cli.workspace, cli.actor, format)
    if output:
        output.write_bytes(text.encode())
    if cli.emit({"format": format, "document": text}):
        return
    if output:
        cli.say(f"Wrote {output}.")
    else:
        sys.stdout.write(text)


def _change(before: str | None, after: str | None, reason: str | None) -> str:
    sides = [short(side) if side.startswith("sha256:") else side for side in (before, after) if side]
    return " -> ".join(sides) + (f"  ({reason})" if reason else "")
