"""Keeps this process on loopback. Import it before any of OpenStack's services."""

import socket
import sys

from oslo_utils import netutils

# On import, Nova finds its own address by connecting a socket towards an outside one.
netutils.get_my_ipv4 = lambda: "127.0.0.1"
netutils.get_my_ipv6 = lambda: "::1"


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost"):
        raise OSError(f"these tests stay on loopback, and {host} is not on it")


sys.addaudithook(refuse_other_hosts)
