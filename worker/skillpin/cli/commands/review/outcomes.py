"""Commands for the outcomes of real work."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillpin.cli.context import Json, SkillName, complete_agent, start
from skillpin.cli.output import formats
from skillpin.cli.output.terminal import Line
from skillpin.cli.secret_input import read_login
from skillpin.domain.common.json_values import plain
from skillpin.domain.common.names import require_library_name
from skillpin.domain.skill.revision import short
from skillpin.errors import UsageError

if TYPE_CHECKING:
    from skillpin.services.review.outcomes.comparing import RevisionRate

app = typer.Typer(help="How each revision does in real work.", no_args_is_help=True)


@app.command()
def post(
    context: typer.Context,
    check: Annotated[str, typer.Argument(metavar="CHECK", help="The check that graded the work.")],
    skill: SkillName,
    key: Annotated[str, typer.Option(help="Names the work, as a run's id does. A repeated key counts once.")],
    digest: Annotated[str, typer.Option(help="The revision that the work was done with.")],
    passed: Annotated[bool, typer.Option("--passed", help="The work passed.")] = False,
    failed: Annotated[bool, typer.Option("--failed", help="It did not.")] = False,
    agent: Annotated[str | None, typer.Option(help="The agent that did it.", autocompletion=complete_agent)] = None,
    user: Annotated[str | None, typer.Option(help="Or the person who did.")] = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Post to this server, not the local library.")
    ] = None,
    token_env: Annotated[str | None, typer.Option(metavar="VAR", help="Take the check's token from here.")] = None,
    token_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Or from this file.")] = None,
    json: Json = False,
) -> None:
    """Record whether a piece of work passed."""
    from skillpin.client.connection import Connection
    from skillpin.client.evaluator import outcomes_path
    from skillpin.services.review.outcomes.recording import GradedWork, record_outcome

    cli = start(context, json)
    if passed == failed:
        raise UsageError("Give either --passed or --failed.")
    login = read_login(cli, token_env, token_file, ask=False, username=None)
    graded = GradedWork(key, skill, digest, passed, agent, user)
    outcome: dict[str, Any]
    if server and login:
        settings = cli.settings
        connection = Connection(server, login.token, settings.http_timeout, settings.ca_file, settings.allow_http)
        with connection.reading():
            outcome = dict(connection.ask(outcomes_path(require_library_name(check, "a check")), vars(graded)))
    elif server is None and not login:
        outcome = plain(record_outcome(cli.workspace, cli.actor, check, graded))
    else:
        advice = "`skillpin token create --check NAME` makes the token."
        raise UsageError(f"Give --server together with --token-env or --token-file. {advice}")
    if not cli.emit(outcome):
        counted = "was counted before, as" if outcome["repeated"] else "is counted as"
        cli.say((outcome["key"], "bold"), f" {counted} ", formats.verdict(outcome["passed"]), ".")


@app.command()
def show(context: typer.Context, skill: SkillName, json: Json = False) -> None:
    """Compare the pass rates of a skill's revisions."""
    from skillpin.services.review.outcomes.comparing import compare_outcomes

    cli = start(context, json)
    outcomes = compare_outcomes(cli.workspace, cli.actor, skill)
    if cli.emit(outcomes):
        return
    if outcomes.revisions:
        cli.table(("CHECK", "REVISION", "PASSED", "RATE", "95% INTERVAL", "NOTE"), list(map(_row, outcomes.revisions)))
    else:
        cli.hint(f"{skill} has no outcomes yet. To post one, see", "skillpin outcomes post --help")


def _row(rate: "RevisionRate") -> Line:
    notes = []
    if rate.version:
        notes.append(f"version {rate.version}")
    if rate.pinned:
        notes.append("the pin")
    if rate.dropped_from:
        notes.append(f"a clear drop from {short(rate.dropped_from)}")
    note = (", ".join(notes), "red" if rate.dropped_from else "dim")
    return [rate.check, formats.digest(rate.digest), rate.counts, rate.percent, rate.interval, note]
