"""Serves Nova's scheduling loop on a free loopback port, and prints its URL."""

import json
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

from nova_loop import Loop

loop = Loop()
CALLS = {"/fleet": loop.load, "/decisions": loop.decide}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status, answer = 200, json.dumps(CALLS[self.path](**json.loads(body)))
        except Exception:
            status, answer = 500, traceback.format_exc()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"serving http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
