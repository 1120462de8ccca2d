"""Who may use the server: only a page of its own, opened with its secret address.

The token is in the address and not in a cookie, because a browser sends a cookie to every port of
a host, and so to other users' servers on this machine.
"""

from secrets import compare_digest

from fastapi import Request

HOST = "127.0.0.1"
# With any port, so that an SSH tunnel works. Refusing other names stops DNS rebinding.
HOST_NAMES = (HOST, "localhost")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(request: Request, token: str) -> str | None:
    """Why a request is not to be answered, if it is not."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in HOST_NAMES:
        return f"misstep review answers only at {' or '.join(HOST_NAMES)}."
    # Browsers name the origin of every POST, and of every request that another site could read.
    own = f"http://{host}"
    if request.headers.get("origin", own if request.method == "GET" else "") != own:
        return "misstep review takes requests only from its own page."
    if not compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return "Open the whole address that misstep review printed. Its token is new at each start."
    return None
