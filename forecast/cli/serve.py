"""`forecast serve`"""

from contextlib import suppress
from functools import partial
from typing import Annotated
lazy from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import typer

from forecast.cli import options
from forecast.errors import InputError
lazy from forecast.config.settings import load_settings


def serve_site(
    config: options.Config = None,
    out: options.Out = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes any that is free.")
    ] = 8000,
) -> None:
    """Show the site in a browser on this machine."""
    directory = load_settings(config, out=out).out.resolve()
    if not (directory / "index.html").is_file():
        raise InputError(f"There is no site in {directory}. Make one with `forecast run`, or give --out.")
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    except OSError as error:
        raise InputError(
            f"Cannot serve on port {port}: {error.strerror}. Give another with --port."
        ) from None
    with server, suppress(KeyboardInterrupt):
        typer.echo(f"Serving {directory} at http://127.0.0.1:{server.server_port}/ until you press Ctrl-C.")
        server.serve_forever()
