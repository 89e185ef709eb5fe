"""One request from a browser: who sent it, what they typed, and the ways to answer it."""

import hashlib
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import BackgroundTasks, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams

from skillpin.domain.common.text import clean_reason
from skillpin.errors import Refusal
from skillpin.services.accounts import sign_ins
from skillpin.services.core.access import Actor, Forbidden
from skillpin.services.core.paging import Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.forms import subjects, submissions
from skillpin.services.forms.submissions import Ticket
from skillpin.services.jobs.rows import JobView
from skillpin.services.review.analysis.sharing import Underway
from skillpin.services.review.counts import Counts, QueueCounts, count_waiting
from skillpin.web.pages.core.answers import Answer, Refused, Secret
from skillpin.web.pages.core.rendering import render_template
from skillpin.web.pages.core.routes import address_of, nearest_page
from skillpin.web.pages.core.typed import Typed, typed_text, without_secrets
from skillpin.web.pages.core.uploads import read_form
from skillpin.web.site import get_site

PAGE_SIZE = 50
_LOGIN_COOKIE = "skillpin_login"
_FLASH_COOKIE = "skillpin_said"
_ANONYMOUS = Actor("")
_LONGEST_ANONYMOUS_FORM = 2000


class Repeated(Exception):
    """The form has arrived before. `response` is the answer that it got then."""

    def __init__(self, response: Response) -> None:
        self.response = response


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
    fallback: tuple[Callable[..., Response], tuple[Any, ...]] | None = None
    """The page that shows a refusal of this request, and its arguments."""
    status: int = 200
    refused_action: str | None = None
    """The path that `form` was posted to, if it was refused."""
    new_secret: Secret | None = None
    result: dict[str, Any] | None = None
    ticket: Ticket | None = None
    """Set if this is the first arrival of a form, which is the one that acts."""
    guarded_workspace: Workspace | None = None
    drew_refused_form: bool = False

    @property
    def workspace(self) -> Workspace:
        """The library that this server works on. An act on it is refused if the form's state is out of date."""
        workspace = self.guarded_workspace or get_site(self.request).workspace
        is_whole_page = self.request.method == "GET" and not self.wants_fragment
        return workspace.without_waiting() if is_whole_page else workspace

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
    def counts(self) -> QueueCounts:
        """How much of each kind waits for anyone, and for this user."""
        return count_waiting(self.workspace, self.actor)

    @property
    def own_counts(self) -> Counts:
        """How much of each kind waits for this user."""
        return self.counts.own

    def __getitem__(self, name: str) -> str:
        return self.form.get(name, "")

    def list_field(self, name: str) -> list[str]:
        """Split a form field at commas and spaces."""
        return self[name].replace(",", " ").split()

    @property
    def reason(self) -> str | None:
        """The reason that the user typed, for the audit trail."""
        return clean_reason(self["reason"].strip()[:2000])

    def refused_input(self, action: str) -> Typed:
        """Return what was typed into the form with this action if it was refused, and otherwise nothing."""
        if unquote(action.partition("?")[0]) != self.refused_action:
            return Typed()
        self.drew_refused_form = True
        return Typed(self.form)

    @property
    def homeless_text(self) -> str:
        """What was typed into a refused form that the page no longer has."""
        return typed_text(self.form) if self.error and not self.drew_refused_form else ""

    def link(self, path: str, **changes: Any) -> str:
        """Link to the first page of `path` with this request's filters and `changes`. None drops a filter."""
        parameters = {**self.query, "cursor": None, "sent": None, **changes}
        kept = {name: value for name, value in parameters.items() if value}
        return f"{path}?{urlencode(kept)}" if kept else path

    def on_refusal(self, page: Callable[..., Response], *arguments: Any) -> None:
        """If this request is refused, show `page` again, with the error and what was typed.

        `page` is the function of a GET route. A form that is out of date already is refused here.
        """
        self.fallback = (page, arguments)
        if self["state"]:
            subjects.require_state(get_site(self.request).workspace, self.actor, self["state"], self["drawn_at"])

    def render(self, template: str, **context: Any) -> Response:
        """Answer with a page. It shows the flash message of the last redirect, if there is one."""
        flash = "" if self.wants_fragment else unquote(self.request.cookies.get(_FLASH_COOKIE, ""))
        response = HTMLResponse(
            render_template(template, visit=self, me=self.actor, flash=flash, **context), self.status
        )
        if flash:
            response.delete_cookie(_FLASH_COOKIE)
        return self._with_login_cookie(response)

    def redirect(self, url: str, flash: str = "") -> Response:
        """Send the browser to `url`. The `flash` message is shown once, on that page."""
        return self.answer(Answer(url, flash))

    def render_for_editing(self, template: str, **context: Any) -> Response:
        """Answer with a page that the browser may keep, so that Back restores the typed text beside its own base."""
        response = self.render(template, **context)
        response.headers.update({"Cache-Control": "private, no-cache", "Vary": "Cookie"})
        return response

    def show_secret(
        self, url: str, label: str, value: str, advice: str = "", other_forms: dict[str, str] | None = None
    ) -> Response:
        """Send the browser to `url`, where it shows a secret that was just made."""
        return self.answer(Answer(url, secret=Secret(label, value, advice, other_forms=other_forms or {})))

    def answer(self, answer: Answer) -> Response:
        """Send the browser on. The answer to a form is stored first, for its repeats and for the page that follows."""
        if self.ticket:
            workspace = get_site(self.request).workspace
            if answer.secret or answer.refused or answer.result:
                separator = "&" if "?" in answer.location else "?"
                answer = replace(answer, location=f"{answer.location}{separator}sent={self.ticket.id}")
            if self.secret != self.ticket.browser_secret:  # A repeat may come with either cookie.
                answer = replace(answer, login=self.secret)
                submissions.store_answer(workspace, Ticket(self.ticket.id, self.secret), asdict(answer))
            submissions.store_answer(workspace, self.ticket, asdict(answer))
        self.secret = answer.login or self.secret
        response = RedirectResponse(answer.location, 303)
        if answer.flash:
            self._set_cookie(response, _FLASH_COOKIE, quote(answer.flash[:300], errors="replace"), 60)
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


def _identified_visit(
    request: Request, background_tasks: BackgroundTasks, form: Annotated[QueryParams, Depends(read_form)]
) -> Visit:
    visit = _anonymous_visit(request)
    request.state.visit = visit
    visit.form = form
    visit.background_tasks = background_tasks
    visit.actor = sign_ins.signed_in(visit.workspace, visit.secret) or _ANONYMOUS
    if request.method == "GET" and "sent" in visit.query:
        _recall_answer(visit)
    return visit


def _stored_answer(visit: Visit, ticket_id: str) -> Answer | None:
    stored = submissions.find_answer(visit.workspace, Ticket(ticket_id, visit.secret))
    return Answer.from_json(stored) if stored else None


def _recall_answer(visit: Visit) -> None:
    """Give the page that follows a form the secret, the result or the refusal that it is to show."""
    answer = _stored_answer(visit, visit.query["sent"])
    if not answer:
        return
    visit.new_secret = answer.secret
    visit.result = answer.result
    if answer.refused:
        visit.error = answer.refused.refusal
        visit.status = answer.refused.status
        visit.refused_action = answer.refused.action
        visit.form = QueryParams(answer.refused.form)


def _receive_form(visit: Visit) -> None:
    """Let a form through to its act only if it came from this site, is not a repeat, and is not out of date."""
    from_here = visit.request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    has_token = hmac.compare_digest(visit["csrf"].encode(errors="replace"), visit.csrf.encode())
    # The same form with other values is another submission, and so is each post that has no `once`.
    content = repr((visit["once"] or secrets.token_hex(), visit.request.url.path, visit.form.multi_items()))
    ticket = Ticket(hashlib.sha256(content.encode()).hexdigest()[:32], visit.secret)
    if from_here and has_token and (not visit["once"] or submissions.claim(visit.workspace, ticket)):
        visit.ticket = ticket
        if visit["state"]:
            visit.guarded_workspace = subjects.expecting(
                visit.workspace, visit.actor, visit["state"], visit["drawn_at"]
            )
        return
    # Signing in or out changes the token, so the repeat of such a form has an old one.
    answer = _stored_answer(visit, ticket.id) if from_here else None
    if answer:
        raise Repeated(visit.answer(answer))
    if from_here and has_token:
        raise Refusal("unanswered", "This form was sent before, and got no answer. See whether it took effect.")
    raise Forbidden("This form is out of date, or came from another site. Go back, reload and try again.")


async def _require_csrf_token(visit: Annotated[Visit, Depends(_identified_visit)]) -> Visit:
    if visit.request.method == "POST":
        await run_in_threadpool(_receive_form, visit)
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
    if isinstance(refusal, Underway):
        visit.status = 202
        return visit.render("review/underway.html")
    visit.guarded_workspace = None
    if visit.ticket and visit["once"]:
        with suppress(Refusal):  # The database may be what failed.
            redirect = visit.answer(_refusal_answer(visit, refusal, status))
            if not visit.wants_fragment or refusal.code == "changed":
                return redirect
    if not visit.error:  # A refused form explains best why the page that follows it is missing too.
        visit.error = refusal
        visit.status = status
        visit.refused_action = request.url.path
    if visit.fallback and not visit.wants_fragment:
        page, arguments = visit.fallback
        with suppress(Refusal):  # What the page would show may be gone.
            return page(visit, *arguments)
    visit.drew_refused_form = False
    return visit.render("core/_error.html" if visit.wants_fragment else "core/refused.html", status=visit.status)


def _refusal_answer(visit: Visit, refusal: Refusal, status: int) -> Answer:
    form = without_secrets(visit.form)
    if not visit.actor.account and len(form) > _LONGEST_ANONYMOUS_FORM:
        form = ""
    location = address_of(visit.request, *visit.fallback) if visit.fallback else nearest_page(visit.request)
    return Answer(location, refused=Refused.of(refusal, status, visit.request.url.path, form))
