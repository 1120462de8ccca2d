"""Runs the server in a thread, and opens a browser on it."""

import socket
import webbrowser
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Self

import uvicorn

from misstep.curation.review.app import build_app
from misstep.curation.review.guards import HOST
from misstep.curation.review.session import Session
from misstep.schema.errors import MisstepError


class Review:
    """A running review. `url` is its secret address."""

    def __init__(self, session: Session, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except (OSError, OverflowError) as error:
            raise MisstepError(
                f"Cannot listen on port {port}: {error}. Choose another --port, or leave it out."
            ) from error
        token = token_urlsafe(32)
        self.url = f"http://{HOST}:{self._socket.getsockname()[1]}/?token={token}"
        self._session, self._closed = session, Event()
        self._private = TemporaryDirectory(prefix="misstep-")  # only its owner can enter it
        # An access log would hold the token.
        config = uvicorn.Config(
            build_app(session, token), log_config=None, access_log=False, ws="none"
        )
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([self._socket],), daemon=True)
        self._thread.start()

    def open_browser(self) -> None:
        """Through a private file that redirects: any user can read a browser's command line."""
        redirect = Path(self._private.name, "review.html")
        redirect.write_text(f'<meta http-equiv="refresh" content="0;url={self.url}">', "utf-8")
        # For some browsers, `open` returns only when they are closed.
        Thread(target=webbrowser.open, args=(redirect.as_uri(),), daemon=True).start()

    def wait(self) -> None:
        """Until Ctrl-C, or until another thread closes it."""
        try:
            while not self._closed.wait(1):  # on Windows, Ctrl-C does not end an endless wait
                pass
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Finish any edit under way, stop serving, and bring the folder's outputs up to date."""
        self._server.should_exit = True
        self._thread.join()
        self._private.cleanup()
        self._closed.set()
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
