"""Stands before the UI and the reports. Every local user can reach loopback, and so can every page in a browser."""

import hmac
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oncostrata.orchestration.addresses import REPORT_URL_VARIABLE, UI_URL_VARIABLE

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_OTHER_HOST = f"This server is not known by that name. Behind a proxy, set {UI_URL_VARIABLE} and {REPORT_URL_VARIABLE}."
_OTHER_ORIGIN = f"This server answers only its own pages. Behind a proxy, set {UI_URL_VARIABLE}."
_NO_TOKEN = "This server needs its token. Open the link that `oncostrata ui` printed when it last started."


def origin_of(url: str) -> str:
    """As a browser would send it."""
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


@dataclass(frozen=True)
class Guard:
    """Lets through a request or a websocket that has the right ``Host``, the right ``Origin`` and the token."""

    application: ASGIApp
    url: str
    """Where users reach the application, which may be a proxy's address."""
    token: str
    cookie: str
    """The cookie's name. A browser sends a host's cookies to all its ports, so each UI needs a name of its own."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if not (refusal := self._refusal(request)):
            await self._admit(request, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers, own = request.headers, origin_of(self.url)
        host = headers.get("host", "").lower()
        # Any port will do, since a tunnel may end at another.
        if _without_port(host) not in (*_LOOPBACK, _without_port(urlsplit(own).netloc)):
            return PlainTextResponse(_OTHER_HOST, HTTPStatus.FORBIDDEN)
        origins = [own, f"http://{host}"] if _without_port(host) in _LOOPBACK else [own]
        # Another page's picture or frame brings the cookie and no Origin. Only its links may lead here.
        embedded = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", own) not in origins or (embedded and headers.get("sec-fetch-dest") != "document"):
            return PlainTextResponse(_OTHER_ORIGIN, HTTPStatus.FORBIDDEN)
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if not (
            (scheme.lower() == "bearer" and _same(bearer.strip(), self.token))
            or _same(request.query_params.get("token", ""), self.token)
            or _same(request.cookies.get(self.cookie, ""), self._cookie_value())
        ):
            return PlainTextResponse(_NO_TOKEN, HTTPStatus.UNAUTHORIZED, {"WWW-Authenticate": "Bearer"})
        return None

    def _cookie_value(self) -> str:
        return hmac.new(self.token.encode(), self.cookie.encode(), "sha256").hexdigest()

    async def _admit(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        """The token in a link is exchanged for a cookie, and a browser is sent on so that its history keeps none."""
        if "token" not in request.query_params:
            await self.application(request.scope, receive, send)
            return
        cookie = f"{self.cookie}={self._cookie_value()}; Path=/; HttpOnly; SameSite=Lax"
        if request.url.scheme == "https":
            cookie += "; Secure"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        application = self.application
        if request.scope.get("method") == "GET" and "text/html" in request.headers.get("accept", ""):
            # Relative, since a proxy may put the application under a path of its own.
            page = quote(request.scope["path"].rpartition("/")[2])
            query = request.url.remove_query_params("token").query
            application = RedirectResponse(f"./{page}?{query}".removesuffix("?"), HTTPStatus.SEE_OTHER)
        await application(request.scope, receive, send_with_cookie)


def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return name if name and port.isdigit() else host


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
