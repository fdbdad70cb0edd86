"""Serves the fake over HTTP: tokens, permissions, pages, ETags, latency and faults."""

import contextlib
import hashlib
import json
import re
import socketserver
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode

from fake_github import graph, rest
from fake_github.contract import Operation
from fake_github.world import TOKEN, World

_VALIDATED = set()


@dataclass
class Fault:
    """Acts on requests whose path matches, after letting `skip` through, `times` times. `edit` changes the JSON."""

    pattern: str
    status: int | None = None
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    stall: float = 0
    edit: Callable | None = None
    before: Callable | None = None
    hang_up: bool = False
    late: bool = False  # The request takes effect, and then the reply fails.
    method: str | None = None
    skip: int = 0
    times: int = 10**6


@dataclass
class Exchange:
    method: str
    path: str
    query: dict
    headers: dict
    started: float
    ended: float = float("inf")
    status: int | None = None
    body: object = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def serve(self):
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        exchange = Exchange(self.command, path, dict(parse_qsl(query)), headers, time.monotonic())
        self.server.site.log.append(exchange)
        exchange.body = json.loads(body) if body else None
        answer = self.server.site.answer(exchange, exchange.body)
        exchange.ended = time.monotonic()
        if answer is None:
            self.close_connection = True
            return
        exchange.status, more, content = answer
        self.send_response(exchange.status)
        for name, value in {"content-type": "application/json", **more, "content-length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def finish(self):
        with contextlib.suppress(ConnectionError):
            super().finish()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    def listen(self):
        self.log, self._servers = [], []
        self.url = f"http://127.0.0.1:{self._serve(_Server(('127.0.0.1', 0), _Handler)).server_port}"

    def listen_on_socket(self, path):
        self._serve(socketserver.ThreadingUnixStreamServer(str(path), _Handler))

    def _serve(self, server):
        server.site, server.daemon_threads = self, True
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()


class Storage(Site):
    """Another host, where job logs lie."""

    def __init__(self, logs):
        self._logs = logs
        self.listen()

    def answer(self, exchange, _):
        job = exchange.path.removeprefix("/logs/")
        return 200, {}, self._logs[int(job)].encode() if job.isdigit() else b"[]"


class Hub(World, Site):
    """`violations` collects every request and reply that breaks GitHub's schemas, faults aside."""

    def __init__(self):
        super().__init__()
        self.latency, self.validate, self.prefix = 0, True, ""
        self.faults, self.violations, self.refused_fields = [], [], []
        self._lock, self._closing, self._diffs = threading.RLock(), threading.Event(), {}
        self.storage = Storage(self.logs)
        self.listen()

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url + self.prefix, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": self.repo}

    def fail(self, pattern, status=None, message="Something went wrong", **how):
        self.faults.append(Fault(pattern, status, message, **how))

    def asked(self, pattern, method=None):
        return [e for e in self.log if re.search(pattern, e.path) and method in (None, e.method)]

    def rounds(self):
        """The longest chain of requests of which each began after the one before it had ended."""
        depths = []
        for exchange in sorted(self.log, key=lambda exchange: exchange.started):
            depths.append((exchange, 1 + max((d for e, d in depths if e.ended <= exchange.started), default=0)))
        return max((depth for _, depth in depths), default=0)

    def listed(self, pull):
        key = pull.base, pull.head, str(pull.renames), str(pull.patchless)
        if key not in self._diffs:
            self._diffs[key] = self.diff(pull)
        return self._diffs[key]

    def close(self):
        self._closing.set()
        self.storage.close()
        super().close()

    def answer(self, exchange, body):
        fault = self._fault(exchange)
        if fault.before:
            fault.before()
        self._closing.wait(self.latency + fault.stall * (not fault.late))
        status, headers, value = fault.status, {}, {"message": fault.message}
        if fault.late or not (fault.status or fault.hang_up):
            with self._lock:
                real = self._reply(exchange, body)
            status, headers, value = (status, headers, value) if fault.status else real
            self._closing.wait(fault.stall * fault.late)
        if fault.hang_up:
            return None
        value = fault.edit(json.loads(json.dumps(value))) if fault.edit and status < 300 else value
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        if status == 200 and exchange.method == "GET":
            headers["etag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
            if exchange.headers.get("if-none-match") == headers["etag"]:
                return 304, {"etag": headers["etag"]}, b""
        return status, headers | fault.headers, content

    def _fault(self, exchange):
        with self._lock:
            for fault in self.faults:
                if re.search(fault.pattern, exchange.path) and fault.method in (None, exchange.method) and fault.times:
                    fault.skip -= 1
                    if fault.skip < 0:
                        fault.times -= 1
                        return fault
        return Fault("")

    def _reply(self, exchange, body):
        token = exchange.headers.get("authorization", "").partition(" ")[2]
        is_graphql = exchange.path == f"{self.prefix.removesuffix('/v3')}/graphql"
        if token not in self.tokens and (token or is_graphql):
            return 401, {}, {"message": "Bad credentials"}
        if is_graphql:
            reply, errors = graph.execute(self, body)
            self.violations += errors
            return 200, {}, reply
        for method, template, pattern, permission, handler in rest.ROUTES:
            if method == exchange.method and (match := pattern.fullmatch(exchange.path.removeprefix(self.prefix))):
                given = {name: unquote(value) for name, value in match.groupdict().items()}
                operation = Operation(method, template)
                self.violations += [f"{template}: {e}" for e in operation.request_errors(exchange.query, body)]
                try:
                    self._admit(token, permission, given)
                    return self._shaped(exchange, operation, handler(self, {**exchange.query, **given, "body": body}))
                except rest.RefusedError as refusal:
                    named = permission.replace("_write", "=write") if "_write" in permission else f"{permission}=read"
                    wanted = {"x-accepted-github-permissions": named} if refusal.status == 403 else {}
                    return refusal.status, wanted, {"message": refusal.message}
        self.violations.append(f"no route for {exchange.method} {exchange.path}")
        return 404, {}, {"message": "Not Found"}

    def _admit(self, token, permission, given):
        elsewhere = "repo" in given and f"{given['owner']}/{given['repo']}".lower() not in (self.repo, *self.twins)
        if elsewhere or not (token or self.public):
            raise rest.RefusedError
        if not token and permission in ("administration", "members"):
            raise rest.RefusedError(401, "Requires authentication")
        if permission in self.denied:
            raise rest.RefusedError(403, "Resource not accessible by integration")

    def _shaped(self, exchange, operation, value):
        if isinstance(value, rest.Moved):
            return 302, {"location": value.location}, b""
        if exchange.method == "DELETE":
            return 204, {}, b""
        headers = {}
        if isinstance(value, rest.Paged):
            value, headers = self._page(exchange, value)
        status = 201 if exchange.method == "POST" else 200
        seen = hash((exchange.path, json.dumps(value)))
        whole, errors = operation.reply(status, value, validate=self.validate and seen not in _VALIDATED)
        self.violations += [f"{exchange.path}: {error}" for error in errors]
        _VALIDATED.update([seen] * (self.validate and not errors))
        return status, headers, whole

    def _page(self, exchange, paged):
        size, name = min(100, int(exchange.query.get("per_page", 30))), "after" if paged.cursor else "page"
        if paged.cursor and "page" in exchange.query:
            raise rest.RefusedError(400, "Pagination using the `page` parameter is not supported.")
        number, last = int(exchange.query.get(name, 1)), -(-len(paged.rows) // size)
        rows = paged.rows[(number - 1) * size : number * size]
        links = {"next": number + 1} | ({} if paged.cursor else {"last": last}) if number < last else {}
        start = self.url if "127.0.0.1" in exchange.headers["host"] else f"http://{exchange.headers['host']}"
        link = ", ".join(
            f'<{start}{exchange.path}?{urlencode(exchange.query | {name: page})}>; rel="{relation}"'
            for relation, page in links.items()
        )
        return {"total_count": len(paged.rows), paged.key: rows} if paged.key else rows, {"link": link} if link else {}
