"""Hands its arguments, folder, variables and streams to `server.py`, and exits as dbt did."""

import json
import os
import socket
import sys
from pathlib import Path

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(sys.argv[1])
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(json.dumps([sys.argv[2:], str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        sys.exit(int(server.makefile().readline()))
