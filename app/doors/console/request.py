"""One request to the console: who makes it, what its form says, and the checks that every page shares."""

import hmac
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote, urlencode

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from apostil.app.access import callers
from apostil.app.access.callers import Caller
from apostil.app.doors.console import plain_words, rendering, template_filters
from apostil.app.doors.http import address_of, base_url_of, refused, services_of
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.operations.admin.list_edit import ListEdit
from apostil.app.operations.operation import PipelineCall
from apostil.app.services import Services
from apostil.pipelines.definition import Definition
from apostil.storage.accounts.sessions import LIFETIME, Sessions
from apostil.storage.accounts.users import Role
from apostil.storage.redis.connection import new_secret
from apostil.storage.store import Store

SIGN_IN = "/sign-in"
_MAX_FORM_BYTES, _MAX_FIELDS = 2 * 1024**2, 10_000


@dataclass
class ConsoleRequest:
    """A request for a screen, or one of its forms. Templates have it as `request`."""

    http: Request
    secret: str  # from the cookie; it names a session only once the visitor has signed in
    form: FormData = field(default_factory=FormData, kw_only=True)
    refusal: Refusal | None = field(default=None, kw_only=True)  # of the form, which is then shown again
    labels: dict[str, str] = field(
        default_factory=dict, kw_only=True
    )  # of the controls drawn so far, by name

    @property
    def services(self) -> Services:
        return services_of(self.http)

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def sessions(self) -> Sessions:
        return Sessions(self.store.redis, self.store.users)

    @property
    def base_url(self) -> str:
        return base_url_of(self.http)

    @property
    def has_model(self) -> bool:
        return self.services.settings.model is not None

    def lacks_model(self, pipeline: Definition) -> bool:
        """Returns whether the pipeline needs a language model that this server does not have."""
        return pipeline.needs_model and not self.has_model

    @property
    def csrf(self) -> str:
        return hmac.digest(self.secret.encode(), b"csrf", "sha256").hex()

    def text(self, name: str) -> str:
        """Returns a field of the form, with LF for the CR LF that browsers send."""
        return str(self.form.get(name, "")).replace("\r\n", "\n")

    def texts(self, name: str) -> list[str]:
        return [str(value) for value in self.form.getlist(name)]

    def words(self, name: str) -> list[str]:
        """Returns the words of a field, which commas or white space separate."""
        return self.text(name).replace(",", " ").split()

    def edited(self, name: str) -> str | None:
        """Returns a field if its user changed it, and else None."""
        return (
            None if self.text(name) in self.texts(f"was.{name}") or name not in self.form else self.text(name)
        )

    def list_edit(self, name: str, sent: Sequence[str]) -> ListEdit:
        """Returns what the user made of a list that the form showed."""
        return ListEdit(self.texts(f"was.{name}"), sent)

    def label_of(self, control: str) -> str:
        """Returns how a person knows a control, such as "Step 2, Look for"."""
        numbers = re.findall(r"([a-z]+)s\.(\d{1,9})\.", control)
        within = [f"{noun.capitalize()} {int(index) + 1}" for noun, index in numbers]
        return ", ".join([*within, self.labels.get(control) or template_filters.label(control)])

    def path_param(self, name: str) -> str:
        return str(self.http.path_params[name])

    def query(self, name: str) -> str:
        return self.http.query_params.get(name, "")

    def number(self, name: str, default: int = 1) -> int:
        """Returns a query parameter as a number from 1, or the default if it is none."""
        given = self.query(name)
        return max(int(given), 1) if given.isdecimal() and len(given) < 10 else default

    def link(self, **changes: object) -> str:
        """Returns this screen's address with other filters, from the start of its list."""
        kept = {k: v for k, v in self.http.query_params.items() if k not in {"done", "page", "after"}}
        query = urlencode({name: value for name, value in (kept | changes).items() if value})
        return f"{self.http.url.path}?{query}".removesuffix("?")

    def mistakes(self, name: str) -> list[str]:
        """Returns what was wrong with this control, or with those under it, in a refused form."""
        found = self.refusal.mistakes if self.refusal else ()
        return [mistake for where, mistake in found if f"{where}.".startswith(f"{name}.")]

    def page(self, template: str, **values: object) -> Response:
        status = self.refusal.status if self.refusal else 200
        return rendering.page(template, status, (), request=self, **values)


@dataclass
class SignedInRequest(ConsoleRequest):
    """The request of a user who has signed in."""

    caller: Caller

    def call_to(self, pipeline: Definition) -> PipelineCall:
        # Addresses without a host, since the page may talk only to the origin that it came from.
        return PipelineCall(self.services, self.caller, pipeline, "console", base_url="")


RequestT = TypeVar("RequestT", bound=ConsoleRequest)
Handler = Callable[[RequestT], Awaitable[Response]]


def redirect(path: str, done: str = "") -> Response:
    """Sends the browser to another screen. `done` names the confirmation that it is to show."""
    return RedirectResponse(f"{path}{'&' if '?' in path else '?'}done={done}" if done else path, 303)


def screen(
    path: str, role: Role, show: Handler[SignedInRequest], **actions: Handler[SignedInRequest]
) -> Route:
    """Returns the route of a screen for users with this role. A form names its action in the field `do`."""

    async def admit(request: ConsoleRequest) -> Response:
        if (user := await request.sessions.user(request.secret)) is None:
            return _to_sign_in(request.http)
        caller = await callers.of_user(request.store, user, address_of(request.http), in_console=True)
        admitted = SignedInRequest(request.http, request.secret, caller)

        async def answer(admitted: SignedInRequest) -> Response:
            caller.require(role)
            return await _answer(admitted, show, actions)

        response = await _rendering_refusals(admitted, answer)
        request.secret = admitted.secret  # a change of password starts a new session
        return response

    return _route(path, admit, bool(actions))


def open_screen(path: str, show: Handler[ConsoleRequest], **actions: Handler[ConsoleRequest]) -> Route:
    """Returns the route of a screen that needs no sign-in."""
    return _route(path, lambda request: _answer(request, show, actions), bool(actions))


def _route(path: str, handle: Handler[ConsoleRequest], has_forms: bool) -> Route:
    async def endpoint(http: Request) -> Response:
        secure = base_url_of(http).startswith("https:")
        cookie = "__Host-apostil" if secure else "apostil"
        request = ConsoleRequest(http, http.cookies.get(cookie) or new_secret())
        response = await _rendering_refusals(request, handle)
        # Another site's form arrives without the cookie, and a new one would sign the user out.
        if request.secret != http.cookies.get(cookie) and (http.method != "POST" or cookie in http.cookies):
            response.set_cookie(
                cookie, request.secret, LIFETIME, secure=secure, httponly=True, samesite="lax"
            )
        return response

    return Route(
        path, endpoint, methods=["GET", "POST"] if has_forms else ["GET"], max_body_size=_MAX_FORM_BYTES
    )


async def _answer(
    request: RequestT, show: Handler[RequestT], actions: Mapping[str, Handler[RequestT]]
) -> Response:
    """Runs a form's action. Shows the screen instead if there is no form, or if the action is refused."""
    if request.http.method == "POST":
        await _read_form(request)
        if (action := actions.get(request.text("do").partition(" ")[0])) is None:
            raise Refusal(RefusalCode.INVALID_ARGUMENTS, "This page has no such action. Load it again.")
        try:
            with refusing():
                return await action(request)
        except Refusal as refusal:
            if _is_scripted(request.http):
                raise
            request.refusal = refusal
    return await show(request)


async def _read_form(request: ConsoleRequest) -> None:
    """Reads the form into the request, or refuses one that another site sent."""
    form = await request.http.form(max_files=0, max_fields=_MAX_FIELDS)
    foreign = request.http.headers.get("sec-fetch-site") in {"cross-site", "same-site"}
    if foreign or not hmac.compare_digest(
        str(form.get("csrf")).encode(errors="replace"), request.csrf.encode()
    ):
        message = (
            "This form has expired or came from another site. Load the page again, with cookies allowed."
        )
        raise Refusal(RefusalCode.FORBIDDEN, message)
    request.form = form


async def _rendering_refusals(request: RequestT, handle: Handler[RequestT]) -> Response:
    try:
        with refusing():
            return await handle(request)
    except Refusal as refusal:
        refusal.message = plain_words.plain(refusal.message)
        if _is_scripted(request.http):
            return refused(refusal)
        return rendering.page("refused.html", refusal.status, request=request, refusal=refusal)


def _to_sign_in(http: Request) -> Response:
    if _is_scripted(http):
        raise Refusal(RefusalCode.UNAUTHORIZED, "You have been signed out. Load the page again to sign in.")
    wanted = f"{quote(http.url.path)}?{http.url.query}".removesuffix("?")
    return redirect(SIGN_IN if wanted == "/" else f"{SIGN_IN}?{urlencode({'next': wanted})}")


def _is_scripted(http: Request) -> bool:
    return http.headers.get("x-requested-with") == "fetch"
