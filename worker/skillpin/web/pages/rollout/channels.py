"""Pages that show what each channel lacks, and move its pins."""

from dataclasses import replace

from fastapi import APIRouter, Response

from skillpin.domain.common.units import counted
from skillpin.domain.skill.revision import short
from skillpin.errors import UsageError
from skillpin.services.accounts.users import user_names
from skillpin.services.library.skills import THE_ADMINS
from skillpin.services.review import diffs
from skillpin.services.rollout import channels, promotion, standing
from skillpin.services.rollout.channels import ChannelSettings
from skillpin.services.rollout.promotion import Promotion
from skillpin.web.pages.core.visit import SignedIn, Visit
from skillpin.web.pages.review.decisions import diff_context, submitted_consent

router = APIRouter()


@router.get("/channels")
def channels_page(visit: SignedIn) -> Response:
    """List the channels."""
    listed = channels.list_channels(visit.workspace, visit.actor)
    return visit.render("rollout/channels.html", channels=listed, owners=_owner_choices(visit))


@router.post("/channels")
def create(visit: SignedIn) -> Response:
    """Create a channel, and open its page."""
    visit.on_refusal(channels_page)
    channel = channels.create_channel(visit.workspace, visit.actor, visit["name"].strip(), _submitted_settings(visit))
    return visit.redirect(f"/channels/{channel.name}", f"Created {channel.name}, at the library's present pins.")


@router.get("/channels/{name}")
def channel_page(visit: SignedIn, name: str, show: str = "") -> Response:
    """Show what a channel lacks. `show` asks for `all` its skills, or for its `history`."""
    window = replace(visit.window, cursor=None) if show == "history" else visit.window
    channel = standing.show_channel(visit.workspace, visit.actor, name, lacking=show != "all", window=window)
    moves = None
    if show == "history":
        moves = standing.channel_history(visit.workspace, visit.actor, name, window=visit.window)
    owners = list(dict.fromkeys([*_owner_choices(visit), *channel.owners]))
    return visit.render("rollout/channel.html", channel=channel, moves=moves, show=show, owners=owners)


@router.get("/channels/{name}/skills/{skill}")
def channel_skill_page(visit: SignedIn, name: str, skill: str) -> Response:
    """Show the diff from a channel's pin of one skill to the library's, and the pins that it had."""
    channel = standing.show_channel(visit.workspace, visit.actor, name, skill=skill)
    if not channel.skills:
        return visit.redirect(f"/review/{skill}", f"Nobody has approved {skill} yet, so no channel can have it.")
    (entry,) = channel.skills
    context = {}
    if entry.behind:
        diff = diffs.compare_revisions(visit.workspace, visit.actor, skill, entry.library_digest, entry.digest)
        context = diff_context(visit, diff)
    moves = standing.channel_history(visit.workspace, visit.actor, name, skill, visit.window)
    return visit.render("rollout/channel_skill.html", channel=channel, entry=entry, moves=moves, **context)


@router.post("/channels/{name}/settings")
def edit(visit: SignedIn, name: str) -> Response:
    """Replace the channel's owners and gates."""
    visit.on_refusal(channel_page, name)
    channels.edit_channel(visit.workspace, visit.actor, name, _submitted_settings(visit))
    return visit.redirect(f"/channels/{name}", f"Saved {name}.")


@router.post("/channels/{name}/delete")
def delete(visit: SignedIn, name: str) -> Response:
    """Delete the channel."""
    visit.on_refusal(channel_page, name)
    channels.delete_channel(visit.workspace, visit.actor, name, visit.reason)
    return visit.redirect("/channels", f"Deleted {name}.")


@router.post("/channels/{name}/promote")
def promote_ticked(visit: SignedIn, name: str) -> Response:
    """Promote the ticked skills, each from and to the very digests that the page showed."""
    visit.on_refusal(channel_page, name)
    ticked = [value.split(",") for value in visit.form.getlist("promotion")]
    if not ticked or any(len(parts) != len(("skill", "digest", "base")) for parts in ticked):
        raise UsageError("No skill is ticked. Tick those to promote.")
    promotion.promote(
        visit.workspace, visit.actor, name, [Promotion(*each) for each in ticked], submitted_consent(visit)
    )
    return visit.redirect(f"/channels/{name}", f"Promoted {counted(len(ticked), 'skill')} to {name}.")


@router.post("/channels/{name}/skills/{skill}/promote")
def promote_one(visit: SignedIn, name: str, skill: str) -> Response:
    """Promote the revision whose diff the page showed."""
    visit.on_refusal(channel_skill_page, name, skill)
    wanted = Promotion(skill, visit["digest"], visit["base"])
    promotion.promote(visit.workspace, visit.actor, name, [wanted], submitted_consent(visit))
    return visit.redirect(f"/channels/{name}", f"Promoted. {name} pins {skill} to {short(wanted.digest)}.")


@router.post("/channels/{name}/skills/{skill}/rollback")
def roll_back(visit: SignedIn, name: str, skill: str) -> Response:
    """Pin a revision that the channel had before."""
    visit.on_refusal(channel_skill_page, name, skill)
    earlier = Promotion(skill, visit["digest"], visit["base"])
    promotion.roll_back(visit.workspace, visit.actor, name, earlier, submitted_consent(visit))
    flash = f"Rolled back. {name} pins {skill} to {short(earlier.digest)}."
    return visit.redirect(f"/channels/{name}/skills/{skill}", flash)


@router.post("/channels/{name}/skills/{skill}/drop")
def drop(visit: SignedIn, name: str, skill: str) -> Response:
    """Take the skill out of the channel."""
    visit.on_refusal(channel_skill_page, name, skill)
    promotion.drop(visit.workspace, visit.actor, name, skill, visit["base"], visit.reason)
    return visit.redirect(f"/channels/{name}/skills/{skill}", f"{name} no longer has {skill}.")


def _owner_choices(visit: Visit) -> list[str]:
    return [THE_ADMINS, *user_names(visit.workspace, visit.actor)] if visit.actor.is_admin else []


def _submitted_settings(visit: Visit) -> ChannelSettings:
    cooldown = visit["cooldown"].strip() or "none"
    checks = visit.list_field("checks")
    return ChannelSettings(visit.form.getlist("owner"), cooldown, checks, visit["min_outcomes"], visit["min_pass_rate"])
