"""Sets up a Keystone in the folder that is given, serves it on a free loopback port, and prints its URL.

The second argument is the password of `admin`.
"""

import os
import pathlib
import sys
from wsgiref.simple_server import WSGIServer, WSGIRequestHandler

import loopback_only  # noqa: F401

folder, password = pathlib.Path(sys.argv[1]), sys.argv[2]
server = WSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
url = f"http://127.0.0.1:{server.server_port}/v3"
configuration = folder / "keystone.conf"
configuration.write_text(f"""[DEFAULT]
log_file = {folder}/keystone.log
[database]
connection = sqlite:///{folder}/keystone.sqlite
sqlite_synchronous = false
[identity]
password_hash_rounds = 4
[fernet_tokens]
key_repository = {folder}/keys
[fernet_receipts]
key_repository = {folder}/keys
""")


def manage(*arguments):
    """Runs keystone-manage in a child, since Keystone can be configured only once in a process."""
    if os.fork() == 0:
        from keystone.cmd import manage

        sys.argv = ["keystone-manage", f"--config-file={configuration}", *arguments]
        sys.exit(manage.main())
    if os.wait()[1] != 0:
        sys.exit(f"keystone-manage {arguments[0]} failed")


manage("db_sync")
manage("fernet_setup", f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}")
manage("bootstrap", f"--bootstrap-password={password}", f"--bootstrap-public-url={url}")

os.environ["OS_KEYSTONE_CONFIG_FILES"] = str(configuration)
del sys.argv[1:]
from keystone.wsgi.api import application  # noqa: E402

server.set_app(application)
print(f"serving {url}", flush=True)
server.serve_forever()
