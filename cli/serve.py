"""`thorndike serve`."""

import os
import socket
import threading
import warnings
import webbrowser
from typing import Annotated

import typer

from . import options
from .output import print_line

# Solara reads these when it is imported. With them, it asks nothing of any other host.
_SOLARA = {
    "SOLARA_APP": "thorndike.viz.live.page",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "False",
    "SOLARA_THEME_SHOW_BANNER": "False",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_KERNEL_CULL_TIMEOUT": "2m",
    "SOLARA_THEME_FORCE_REFRESH": "True",  # a page whose session has gone reloads its address
}
# After Ctrl-C, open pages get this long to close their connections.
_SECONDS_TO_SHUT_DOWN = 2


def serve(
    source: options.Source = "zhang-fig3",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65_535, help="0 picks a free one.")
    ] = 8765,
    host: Annotated[str, typer.Option(help="Anyone who can reach it can use it.")] = "127.0.0.1",
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """Watch a population learn in the browser, and change its world while it does."""
    os.environ.update(_SOLARA, THORNDIKE_SCENARIO=source)
    from ..viz.live.edited_scenario import require_watchable

    require_watchable(options.load_scenario(source, settings=None, seed=None, plugins=plugins))
    with _listen(host, port) as listener:
        _, chosen_port = listener.getsockname()
        address = f"http://{host}:{chosen_port}"
        print_line(f"Serving on {address}  (Ctrl-C stops it)")
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        _serve_page(listener)


def _listen(host: str, port: int) -> socket.socket:
    """A listening socket. It is opened here, so that a port in use gets a plain message."""
    from ..core import InputError

    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}. If it is in "
            "use, choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each frame waits 40 ms
    return listener


def _serve_page(listener: socket.socket) -> None:
    """Serve the page until Ctrl-C."""
    import uvicorn

    warnings.filterwarnings("ignore", "Cookies with samesite")  # only matters inside an iframe
    config = uvicorn.Config(
        "solara.server.starlette:app",
        log_level="warning",
        ws_per_message_deflate=False,  # compressing frames costs more than sending them
        timeout_graceful_shutdown=_SECONDS_TO_SHUT_DOWN,
    )
    uvicorn.Server(config).run([listener])
