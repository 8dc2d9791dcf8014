"""Runs tests that use Placement's PlacementFixture, as Nova's and osc-placement's do, each against an empty server.

The arguments name modules, classes or tests.
"""

import os
import pathlib
import sys
import sysconfig
import unittest

import loopback_only  # noqa: F401
import fixtures
from driver import Outcome, empty_server
from placement.tests.functional.fixtures import placement

outcome = Outcome(lambda test: ".".join(test.id().split(".")[-2:]))


class ExternalPlacement(fixtures.Fixture):
    db = False

    def __init__(self, token="admin", **_):
        self.token = token

    def setUp(self):
        super().setUp()
        self.endpoint = empty_server(outcome.current)


placement.PlacementFixture = ExternalPlacement
os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"
# Nova's tests look for etc/ beside the package, as in its repository.
etc = pathlib.Path(sysconfig.get_path("purelib"), "etc")
if not etc.is_symlink():
    etc.symlink_to(pathlib.Path(sys.prefix, "etc"))

unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]).run(outcome)
outcome.report()
