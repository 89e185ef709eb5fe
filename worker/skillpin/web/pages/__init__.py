"""The review app: pages that are rendered here, and forms that work without script."""

from fastapi import APIRouter

from skillpin.web.pages import agents, audit, credentials, feeds, jobs, notices, proposals, search
from skillpin.web.pages.accounts import account, sign_in, users
from skillpin.web.pages.library import editor, skill_acts, skills
from skillpin.web.pages.review import checks, decisions, queue
from skillpin.web.pages.sources import connecting, manage

router = APIRouter()
for _module in (
    *(sign_in, queue, decisions, skills, skill_acts, editor),
    *(search, agents, feeds),
    *(proposals, checks),
    *(manage, connecting, jobs, credentials, notices, users, account, audit),
):
    router.include_router(_module.router)
