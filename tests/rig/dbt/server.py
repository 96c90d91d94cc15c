"""Runs dbt's own command line for each `client.py`, in a fork of its own."""

import gc
import json
import os
import socket
import socketserver
import sys
from importlib import import_module
from pathlib import Path


def warm_up():
    """Do once what each run would do anew: its imports, its schemas and the syntax of dbt's own macros."""
    from dbt.cli.main import dbtRunner
    from dbt_common.tests import enable_test_caching

    for name in ("dbt.task.build", "dbt.adapters.postgres", "martlet.observe.api"):
        import_module(name)
    enable_test_caching()
    Path("dbt_project.yml").write_text("{name: warm, profile: warm}")
    Path("profiles.yml").write_text("warm: {target: a, outputs: {a: {type: duckdb}}}")
    Path("models").mkdir()
    Path("models/one.sql").write_text("select 1")
    # The static parser starts threads, for which a fork would wait for ever.
    assert dbtRunner().invoke(["--quiet", "--no-static-parser", "parse"]).success
    gc.disable()


class Run(socketserver.StreamRequestHandler):
    def handle(self):
        from dbt.cli.main import cli

        for number, stream in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(stream, number)
        arguments, folder, environ = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environ)
        sys.argv = ["dbt", *arguments]
        # One fork more, so that dbt's files and locks are free by the time that the client ends.
        if child := os.fork():
            self.wfile.write(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            return
        try:
            cli(arguments, prog_name="dbt")
        except SystemExit as stop:
            sys.stdout.flush()
            os._exit(stop.code or 0)


if __name__ == "__main__":
    warm_up()
    with socketserver.ForkingUnixStreamServer(sys.argv[1], Run) as server:
        os.write(1, b"ready\n")
        server.serve_forever()
