"""Routes for the settings file."""

from typing import Annotated, Any

from pydantic import Field

from skillpin.services.admin.config import applying, present, shapes
from skillpin.web.api.routing import Body, Call, Label, Routes

routes = Routes("Settings file")


class SettingsToApply(Body):
    """A settings file, and how to apply it."""

    text: Annotated[str, Field(description="The whole YAML document. The server reads no variable that it names.")]
    dry_run: bool = False
    prune: Annotated[bool, Field(description="Also remove or reset what the file leaves out.")] = False
    plan: Annotated[Label | None, Field(description="From a dry run. If the plan differs now, it is refused.")] = None


@routes("GET /config")
def export_settings(call: Call) -> present.Exported:
    """Write the present settings as YAML, as an admin."""
    return present.export_settings(call.workspace, call.actor)


@routes("GET /config/schema")
def settings_schema(_call: Call) -> dict[str, Any]:
    """Return the JSON Schema of a settings file."""
    return shapes.json_schema()


@routes("POST /config/apply")
def apply_settings(call: Call, body: SettingsToApply) -> applying.Applied:
    """Apply a settings file, as an admin. A change that must ask a repository is queued, and names its job."""
    options = applying.ApplyOptions(body.dry_run, body.prune, body.plan, queue=True)
    applied = applying.apply_settings(call.workspace, call.actor, body.text, options)
    if any(change.job for change in applied.changes):
        call.site.wake_workers(call.background_tasks)
    return applied
