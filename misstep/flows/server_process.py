"""A Prefect server that ends when its standard input closes, as it does if its parent is killed.

It is run by path, with a port as its argument, so that it imports nothing of misstep.
"""

import os
import sys
from threading import Thread

import uvicorn


def main(port: int) -> None:
    config = uvicorn.Config(
        "prefect.server.api.server:create_app",
        factory=True,
        host="127.0.0.1",
        port=port,
        log_level="error",
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    # On Windows, loading a library can hang while a read of standard input is waiting.
    parent_pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(parent_pipe, 1)
        server.should_exit = True

    Thread(target=watch, daemon=True).start()
    server.run()


if __name__ == "__main__":
    main(int(sys.argv[1]))
