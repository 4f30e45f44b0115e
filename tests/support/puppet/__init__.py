"""An add-on for tests only: runs Python on Anki's main thread, sent through a Unix socket."""

import ast
import json
import os
import socket
import threading
import traceback

import aqt
from aqt import mw

scope = {"aqt": aqt, "mw": mw}
exec("from aqt.qt import *", scope)


def evaluate(source):
    """The value of the last statement, if that is an expression."""
    body = ast.parse(source).body
    last = ast.Expression(body.pop().value) if isinstance(body[-1], ast.Expr) else None
    exec(compile(ast.Module(body, []), "<test>", "exec"), scope)
    return last and eval(compile(last, "<test>", "eval"), scope)


def answer(connection, source):
    try:
        reply = {"value": evaluate(source)}
    except Exception:
        reply = {"error": traceback.format_exc()}
    with connection:
        connection.sendall(json.dumps(reply, default=str).encode())


def serve(listener):
    while True:
        connection, _ = listener.accept()
        with connection.makefile() as reader:
            source = reader.read()
        mw.taskman.run_on_main(lambda job=(connection, source): answer(*job))


listener = socket.socket(socket.AF_UNIX)
listener.bind(os.environ["PUPPET_SOCKET"])
listener.listen()
threading.Thread(target=serve, args=[listener], daemon=True).start()
