"""The review app: pages that are rendered here, and forms that work without script."""

from fastapi import APIRouter

from skillpin.web.pages import (
    account,
    agents,
    audit,
    checks,
    connecting,
    credentials,
    editor,
    entrance,
    feeds,
    jobs,
    library,
    notices,
    proposals,
    queue,
    review,
    search,
    skill_acts,
    sources,
    users,
)

router = APIRouter()
for _module in (
    *(entrance, queue, review, library, skill_acts, editor),
    *(search, agents, feeds),
    *(proposals, checks),
    *(sources, connecting, jobs, credentials, notices, users, account, audit),
):
    router.include_router(_module.router)
