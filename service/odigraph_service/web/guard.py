"""What every request passes before it is routed, and the headers that every response carries."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odigraph_service.web.access import AccessPolicy
from odigraph_service.web.problems import problem

MAX_BODY_BYTES = 100_000

# None of these tells anything about the graph. Whatever is not listed needs the token.
_PUBLIC = {"/", "/docs", "/openapi.json", "/health", "/health/live", "/session"}
_PUBLIC_FOLDERS = ("/static/", "/swagger/")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def is_signed_in(access: AccessPolicy, request: HTTPConnection) -> bool:
    return access.accepts_bearer(request.headers.get("authorization", "")) or access.accepts_session(
        request.cookies.get(access.cookie_name, "")
    )


class Guard:
    def __init__(self, app: ASGIApp, access: AccessPolicy) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        caching = b"no-cache" if scope["path"].startswith(_PUBLIC_FOLDERS) else b"no-store"
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MAX_BODY_BYTES:,} bytes.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        try:
            await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive_within_limit, send_with_headers)
        except HTTPException as error:
            await problem(error.status_code, error.detail)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        if not self._access.answers_to(request.headers.get("host", "")):
            detail = "This server does not answer to that Host name. Its operator can add it with --allow-host."
            return problem(HTTPStatus.MISDIRECTED_REQUEST, detail)
        path = request.scope["path"]
        # A bare /graphql only redirects to the page's console, which asks for the token.
        to_console = path == "/graphql" and request.scope["method"] == "GET" and not request.query_params
        if to_console or path in _PUBLIC or path.startswith(_PUBLIC_FOLDERS) or is_signed_in(self._access, request):
            return None
        detail = "Sign in, or send the token as `Authorization: Bearer TOKEN`."
        return problem(HTTPStatus.UNAUTHORIZED, detail, headers={"WWW-Authenticate": "Bearer"})
