"""The review app: pages that are rendered here, and forms that work without script."""

from fastapi import APIRouter

from skillpin.web.pages import (
    agents,
    audit,
    config,
    credentials,
    jobs,
    levels,
    notices,
    outlets,
    proposals,
    search,
    seats,
)
from skillpin.web.pages.accounts import account, client_wheel, logins, sign_in, sso, teams, users
from skillpin.web.pages.library import actions, editor, file_editor, local_patches, skills, where
from skillpin.web.pages.review import checks, comments, decisions, deferrals, groups, policy, queue, renames, viewed
from skillpin.web.pages.rollout import channels, revocations
from skillpin.web.pages.sources import connect, manage

router = APIRouter()
_MODULES = (
    sign_in,
    sso,
    queue,
    decisions,
    renames,
    comments,
    deferrals,
    groups,
    viewed,
    skills,
    actions,
    editor,
    file_editor,
    local_patches,
    where,
    search,
    agents,
    seats,
    levels,
    channels,
    revocations,
    outlets,
    proposals,
    checks,
    policy,
    config,
    manage,
    connect,
    jobs,
    credentials,
    notices,
    users,
    teams,
    account,
    logins,
    client_wheel,
    audit,
)
for _module in _MODULES:
    router.include_router(_module.router)
