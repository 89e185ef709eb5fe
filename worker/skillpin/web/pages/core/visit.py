"""One request from a browser: who sent it, what they typed, and the ways to answer it."""

import hashlib
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import BackgroundTasks, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import QueryParams

from skillpin.domain.common.text import clean_reason
from skillpin.errors import Refusal
from skillpin.services.accounts import sign_ins
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.paging import Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.jobs.rows import JobView
from skillpin.services.review.counts import Counts, count_waiting
from skillpin.web.pages.core.rendering import render_template
from skillpin.web.site import get_site

PAGE_SIZE = 50
_LOGIN_COOKIE = "skillpin_login"
_FLASH_COOKIE = "skillpin_said"
_ANONYMOUS = Actor("")


@dataclass
class Visit:
    """A browser's request. `visit["name"]` is the submitted form field, or an empty string."""

    request: Request
    secret: str
    """The secret in the login cookie. An anonymous visitor has one too, which protects the sign-in form."""
    actor: Actor = _ANONYMOUS
    form: QueryParams = field(default_factory=QueryParams)
    background_tasks: BackgroundTasks = field(default_factory=BackgroundTasks)
    error: Refusal | None = None
    fallback: Callable[[], Response] | None = None

    @property
    def workspace(self) -> Workspace:
        """The library that this server works on."""
        return get_site(self.request).workspace

    @property
    def base_url(self) -> str:
        """The address of this server, for links that leave the app."""
        return get_site(self.request).base_url(self.request)

    @property
    def query(self) -> QueryParams:
        """The parameters in the request's address."""
        return self.request.query_params

    @property
    def window(self) -> Window:
        """The page of a list that the request asks for."""
        return Window(PAGE_SIZE, self.query.get("cursor"))

    @property
    def csrf(self) -> str:
        """The token that each form must send back, to prove that it came from this site."""
        return hmac.new(self.secret.encode(errors="replace"), b"form", hashlib.sha256).hexdigest()

    @property
    def wants_fragment(self) -> bool:
        """Whether the page's script is asking, and wants only the part of the page that changes."""
        return "x-live" in self.request.headers

    @property
    def browser(self) -> sign_ins.Browser:
        """The address and user agent of the browser."""
        client = self.request.client
        return sign_ins.Browser(client.host if client else "", self.request.headers.get("user-agent", ""))

    @cached_property
    def own_counts(self) -> Counts:
        """How much of each kind waits for this user."""
        return count_waiting(self.workspace, self.actor, mine=True)

    def __getitem__(self, name: str) -> str:
        return self.form.get(name, "")

    def list_field(self, name: str) -> list[str]:
        """Split a form field at commas and spaces."""
        return self[name].replace(",", " ").split()

    @property
    def reason(self) -> str | None:
        """The reason that the user typed, for the audit trail."""
        return clean_reason(self["reason"].strip()[:2000])

    def refused_input(self, action: str) -> QueryParams:
        """Return what was typed into the form with this action if it was refused, and otherwise nothing."""
        refused = self.error and unquote(action.partition("?")[0]) == self.request.url.path
        return self.form if refused else QueryParams()

    def link(self, path: str, **changes: Any) -> str:
        """Link to the first page of `path` with this request's filters and `changes`. None drops a filter."""
        parameters = {**self.query, "cursor": None, **changes}
        kept = {name: value for name, value in parameters.items() if value}
        return f"{path}?{urlencode(kept)}" if kept else path

    def on_refusal(self, page: Callable[..., Response], *arguments: Any) -> None:
        """If this request is refused, show `page` again, with the error and what was typed."""
        self.fallback = partial(page, self, *arguments)

    def render(self, template: str, **context: Any) -> Response:
        """Answer with a page. It shows the flash message of the last redirect, if there is one."""
        flash = "" if self.wants_fragment else unquote(self.request.cookies.get(_FLASH_COOKIE, ""))
        response = HTMLResponse(render_template(template, visit=self, me=self.actor, flash=flash, **context))
        if flash:
            response.delete_cookie(_FLASH_COOKIE)
        return self._with_login_cookie(response)

    def redirect(self, url: str, flash: str = "") -> Response:
        """Send the browser to `url`. The `flash` message is shown once, on that page."""
        response = RedirectResponse(url, 303)
        if flash:
            self._set_cookie(response, _FLASH_COOKIE, quote(flash[:300], errors="replace"), 60)
        return self._with_login_cookie(response)

    def redirect_to_job(self, job: JobView) -> Response:
        """Wake the workers, and send the browser to the page that shows the job's progress."""
        get_site(self.request).wake_workers(self.background_tasks)
        return self.redirect(f"/jobs/{job.id}")

    def _with_login_cookie(self, response: Response) -> Response:
        if self.secret != self.request.cookies.get(_LOGIN_COOKIE):
            self._set_cookie(response, _LOGIN_COOKIE, self.secret, int(sign_ins.LIFE.total_seconds()))
        return response

    def _set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        secure = self.request.url.scheme == "https" or self.request.headers.get("x-forwarded-proto") == "https"
        secure = secure or self.base_url.startswith(f"https://{self.request.url.netloc}")
        response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)


def _anonymous_visit(request: Request) -> Visit:
    return Visit(request, request.cookies.get(_LOGIN_COOKIE) or secrets.token_hex())


async def _form(request: Request) -> QueryParams:
    return QueryParams(await request.body())


def _identified_visit(
    request: Request, background_tasks: BackgroundTasks, form: Annotated[QueryParams, Depends(_form)]
) -> Visit:
    visit = _anonymous_visit(request)
    request.state.visit = visit
    visit.form = form
    visit.background_tasks = background_tasks
    visit.actor = sign_ins.signed_in(visit.workspace, visit.secret) or _ANONYMOUS
    return visit


async def _require_csrf_token(visit: Annotated[Visit, Depends(_identified_visit)]) -> Visit:
    if visit.request.method == "POST":
        from_here = visit.request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
        if not from_here or not hmac.compare_digest(visit["csrf"].encode(errors="replace"), visit.csrf.encode()):
            raise Forbidden("This form is out of date, or came from another site. Go back, reload and try again.")
    return visit


async def _require_sign_in(visit: Annotated[Visit, Depends(_identified_visit)]) -> Visit:
    if not visit.actor.account:
        raise Refusal("unauthenticated", "You are signed out. Sign in from another tab, then send this again.")
    return await _require_csrf_token(visit)


Anyone = Annotated[Visit, Depends(_require_csrf_token)]
SignedIn = Annotated[Visit, Depends(_require_sign_in)]


def show_refusal(request: Request, refusal: Refusal, status: int) -> Response:
    """Show a refusal on the page that it came from, or else on a page of its own.

    A visitor who is not signed in is sent to the sign-in page instead.
    """
    visit: Visit = getattr(request.state, "visit", None) or _anonymous_visit(request)
    if refusal.code == "unauthenticated" and request.method == "GET" and not visit.wants_fragment:
        wanted = quote(request.url.path) + (f"?{request.url.query}" if request.url.query else "")
        return visit.redirect("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}")
    visit.error = refusal
    response = None
    if visit.fallback and not visit.wants_fragment:
        with suppress(Refusal):  # What the page would show may be gone.
            response = visit.fallback()
    response = response or visit.render(
        "core/_error.html" if visit.wants_fragment else "core/refused.html", status=status
    )
    response.status_code = status
    return response
