"""Print sources for a person to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillpin.cli.context import Cli
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.domain.common.units import format_duration

if TYPE_CHECKING:
    from skillpin.services.sources.manage import SourceView


def print_sources(cli: Cli, sources: Sequence["SourceView"]) -> None:
    """Print a table of sources, followed by their errors and warnings."""
    if not sources:
        cli.hint("No source is connected. Begin with", "skillpin connect URL")
        return
    rows: list[Line] = [
        [
            source.name,
            f"{source.release} ({source.release_range})" if source.release else source.ref,
            formats.folder(source.subpath),
            str(source.skills),
            formats.commit(source.commit),
            formats.relative_time(source.last_success_at),
            _schedule(source),
            (source.error.code, "red") if source.error else formats.status("ok"),
        ]
        for source in sources
    ]
    cli.table(("SOURCE", "REF", "SUBPATH", "SKILLS", "COMMIT", "SYNCED", "EVERY", "HEALTH"), rows)
    for source in sources:
        if source.error:
            cli.warn(f"{source.name}: {source.error.message}")
        if source.release_notice:
            cli.warn(f"{source.name}: {source.release_notice}")
    for warning in sorted({source.warning for source in sources if source.warning}):
        cli.warn(warning)


def print_source(cli: Cli, source: "SourceView") -> None:
    """Print one source's settings and health."""
    facts = {
        "Source": source.name,
        "Address": f"{source.url} ({source.provider})",
        "Ref": f"{source.ref}, at {formats.commit(source.commit)}",
        "Release": source.release,
        "Newer": source.release_notice,
        "Pre-releases": "count" if source.prereleases else "",
        "Subpath": source.subpath,
        "Prefix": source.prefix,
        "Include": " ".join(source.include),
        "Exclude": " ".join(source.exclude),
        "Large skills": "allowed" if source.allow_large else "",
        "Checks": " ".join(source.required_checks),
        "Cooldown": format_duration(source.cooldown_seconds) if source.cooldown_seconds else "",
        "Reviewers": source.review_rule.describe(),
        "First import": "" if source.first_import == "trust" else source.first_import,
        "Owner": formats.owner(source.owner),
        "CODEOWNERS": "followed" if source.codeowners else "",
        "Credential": source.credential,
        "Host key": source.host_key,
        "Every": _schedule(source),
        "Last success": formats.relative_time(source.last_success_at),
        "Next sync": source.next_sync_at and formats.relative_time(source.next_sync_at),
        "Warning": source.warning,
        "Error": source.error and f"{source.error.code}: {source.error.message}",
    }
    cli.table((), [[(label, "dim"), value] for label, value in facts.items() if value])


def _schedule(source: "SourceView") -> str:
    if source.paused:
        return "paused"
    return format_duration(source.interval_seconds) if source.interval_seconds else "manual"
