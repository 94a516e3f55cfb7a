"""The addresses for monitoring: `/healthz` and `/metrics`."""

import asyncio
import hmac

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from apostil.app.doors.http import bearer_of, services_of
from apostil.app.errors import Refusal, RefusalCode, refusing
from apostil.app.runtime import metrics


async def _health(request: Request) -> Response:
    with refusing():
        async with asyncio.timeout(2):
            await services_of(request).store.redis.ping()
    return JSONResponse({"status": "ok"})


async def _metrics(request: Request) -> Response:
    services = services_of(request)
    if not (token := services.settings.metrics_token):
        raise HTTPException(404)
    if not hmac.compare_digest((bearer_of(request) or "").encode(), token.encode()):
        raise Refusal(RefusalCode.UNAUTHORIZED, "Send APOSTIL_METRICS_TOKEN as `Authorization: Bearer …`.")
    text = await metrics.collect(services.store)
    return Response(text, media_type=metrics.MEDIA_TYPE, headers={"Cache-Control": "no-store"})


routes = [Route("/healthz", _health), Route("/metrics", _metrics)]
