"""Serves a stand-in Mochi account over HTTP on loopback, with faults on request."""

import base64
import contextlib
import email.parser
import email.policy
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from mochi.account import Account, Reading, Refusal

KEY = "stand-in-key-not-a-real-one"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object


@dataclass
class Fault:
    """What happens to requests whose "METHOD path" matches `pattern`, after `skip` good ones."""

    pattern: str
    kind: object  # "drop", "stall", "hold", or a status
    body: object = None
    times: float = 1
    skip: int = 0
    acts: bool = False  # whether the request takes effect all the same


class StandIn(Account):
    def __init__(self, latency=0.0, **reading):
        super().__init__(Reading(**reading))
        self.key = KEY
        self.latency = latency
        self.requests = []
        self.overlaps = 0
        self.faults = []
        self.reached = threading.Event()
        self.released = threading.Event()
        self._busy = threading.Lock()
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/api"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def environment(self, home):
        """What points the program at this stand-in and nowhere else."""
        return {
            "MOCHI_API_KEY": KEY,
            "MOCHI_API_BASE_URL": self.url,
            "CARDWRIGHT_HOME": str(home),
            "NO_PROXY": "127.0.0.1",
        }

    def fail(self, *arguments, **keywords):
        self.faults.append(Fault(*arguments, **keywords))

    def sent(self, pattern):
        return [r for r in self.requests if re.fullmatch(pattern, f"{r.method} {r.path}")]

    def writes(self):
        return self.sent("(POST|DELETE) .*")

    def serve(self, request):
        """The status and body to send, or None to hang up."""
        self.requests.append(request)
        if not self._busy.acquire(blocking=False):
            self.overlaps += 1
            return 429, {"errors": ["Please wait for your previous request to finish."]}
        try:
            time.sleep(self.latency)
            fault = self._fault_for(request)
            if fault and fault.kind == "hold":
                self._wait()
            if not fault or fault.kind == "hold":
                return self._act(request)
            if fault.acts:
                self._act(request)
        finally:
            self._busy.release()
        if fault.kind == "stall":
            self._wait()
        return (fault.kind, fault.body) if isinstance(fault.kind, int) else None

    def _wait(self):
        self.reached.set()
        self.released.wait()

    def _fault_for(self, request):
        for fault in self.faults:
            if fault.times > 0 and re.fullmatch(fault.pattern, f"{request.method} {request.path}"):
                if fault.skip == 0:
                    fault.times -= 1
                    return fault
                fault.skip -= 1
        return None

    def _act(self, request):
        try:
            answer = self.answer(request.method, request.path, request.query, request.body)
        except Refusal as refusal:
            return refusal.status, {"errors": refusal.errors}
        if answer is None and self.reading.empty_answers_have_no_body:
            return 204, None
        return 200, json.dumps(answer)


class Server(ThreadingHTTPServer):
    block_on_close = False


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        stand_in = self.server.stand_in
        url = urlsplit(self.path)
        path = url.path.removeprefix("/api/")
        request = Request(self.command, path, dict(parse_qsl(url.query)), self._body())
        expected = "Basic " + base64.b64encode(f"{stand_in.key}:".encode()).decode()
        if self.headers["Authorization"] != expected:
            answer = 401, None
        elif self.headers["Accept"] != "application/json":
            answer = 200, '["^ ","~:docs",[]]'
        else:
            answer = stand_in.serve(request)
        if answer is None:
            self.close_connection = True
        else:
            self._send(*answer)

    do_POST = do_DELETE = do_GET

    def _body(self):
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        kind = self.headers["Content-Type"] or ""
        if kind.startswith("application/json"):
            return json.loads(data)
        parser = email.parser.BytesParser(policy=email.policy.HTTP)
        form = parser.parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + data) if data else None
        return {
            part.get_param("name", header="content-disposition"): (
                part.get_content_type(),
                part.get_payload(decode=True),
            )
            for part in (form.iter_parts() if form else [])
        }

    def _send(self, status, body):
        data = (body if isinstance(body, str) else json.dumps(body) if body else "").encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 429 and self.server.stand_in.reading.sends_retry_after:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    def date_time_string(self, _=None):
        return super().date_time_string(self.server.stand_in.clock().timestamp())

    def log_message(self, *_):
        pass
