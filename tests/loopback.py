"""A server on loopback that answers as a test says."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit


@contextmanager
def serve(answer):
    """`answer(request)` gives (status, bytes or JSON) and perhaps headers. It can be changed while the server runs."""
    state = SimpleNamespace(answer=answer, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(path=url.path, query=parse_qs(url.query), content=content, headers=self.headers)
            state.requests.append(request)
            status, body, *headers = state.answer(request)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            server.shutdown()
