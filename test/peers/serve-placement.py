"""Serves OpenStack Placement on a free loopback port, and prints its URL."""

from wsgiref.simple_server import WSGIRequestHandler, make_server

from placement.wsgi import init_application


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


server = make_server("127.0.0.1", 0, init_application(), handler_class=QuietHandler)
# The import opens more connections at once than the default backlog holds.
server.socket.listen(64)
print(f"serving http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
