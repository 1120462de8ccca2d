"""The server's routes."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from misstep.curation.review.guards import HEADERS, refusal
from misstep.curation.review.session import Argument, Session, StalePageError
from misstep.schema.errors import MisstepError


class EditRequest(BaseModel):
    stamp: str  # of the snapshot that the page shows
    verb: str
    arguments: list[Argument] = []
    options: dict[str, str] = {}


def build_app(session: Session, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        reason = refusal(request, token)
        response = PlainTextResponse(reason, 403) if reason else await route(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(MisstepError)
    def explain(_: Request, error: MisstepError) -> Response:
        return PlainTextResponse(str(error), 409 if isinstance(error, StalePageError) else 400)

    @app.exception_handler(ValidationError)
    def explain_arguments(_: Request, error: ValidationError) -> Response:
        return PlainTextResponse(f"That edit cannot be made: {error.errors()[0]['msg']}.", 400)

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(session.snapshot().html())

    @app.get("/news")
    def news(stamp: str) -> Response:
        return _json(session.news(stamp))

    @app.get("/update")
    def update(stamp: str) -> Response:
        return _json(session.update(stamp))

    @app.get("/sections")
    def sections() -> Response:
        snapshot = session.snapshot()
        return _json({"stamp": snapshot.stamp, "sections": snapshot.sections})

    @app.post("/edit")
    def edit(asked: EditRequest) -> Response:
        return _json(session.edit(asked.stamp, asked.verb, asked.arguments, asked.options))

    return app


def _json(value: object) -> Response:
    """FastAPI's own encoder would visit every cell of every column in Python."""
    return Response(to_json(value, inf_nan_mode="null"), media_type="application/json")
