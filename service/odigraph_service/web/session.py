"""The page's sign-in. The browser keeps a cookie that scripts cannot read, and never the token."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from odigraph_service.web.access import SESSION_SECONDS, AccessPolicy
from odigraph_service.web.guard import is_signed_in


def session_routes(access: AccessPolicy) -> APIRouter:
    router = APIRouter(prefix="/session", include_in_schema=False)

    def state(signed_in: bool) -> dict[str, bool]:
        return {"needs_token": access.token is not None, "signed_in": signed_in}

    @router.get("")
    async def session(request: Request) -> dict[str, bool]:
        return state(is_signed_in(access, request))

    @router.post("")
    async def sign_in(request: Request, response: Response) -> dict[str, bool]:
        accepted = access.accepts_bearer(request.headers.get("authorization", ""))
        if accepted:
            # Behind a proxy that ends TLS, only the browser's Origin is sure to tell the scheme.
            secure = request.headers.get("origin", "").startswith("https:")
            session = access.new_session()
            response.set_cookie(
                access.cookie_name, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
            )
        return state(accepted)

    @router.delete("", status_code=HTTPStatus.NO_CONTENT)
    async def sign_out(request: Request, response: Response) -> None:
        access.end_session(request.cookies.get(access.cookie_name, ""))
        response.delete_cookie(access.cookie_name)

    return router
