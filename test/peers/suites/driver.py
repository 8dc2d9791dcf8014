"""The Python side of run-suite.ts."""

import json
import os
import unittest
from urllib.parse import quote

import urllib3

# Read at once, since some of the suites replace the environment.
EMPTY_SERVERS_URL = os.environ["EMPTY_SERVERS_URL"]


def empty_server(test_name):
    """Returns the URL of an empty server. The previous one is stopped."""
    answer = urllib3.request("POST", f"{EMPTY_SERVERS_URL}/{quote(test_name)}", retries=False, timeout=None)
    if answer.status != 200:
        raise RuntimeError(answer.data.decode())
    return answer.data.decode()


class Outcome(unittest.TestResult):
    """Counts a test as passed only when it says so itself."""

    def __init__(self, name_of):
        super().__init__()
        self.name_of = name_of
        self.passed = 0
        self.current = None

    def startTest(self, test):
        super().startTest(test)
        self.current = self.name_of(test)

    def addSuccess(self, test):
        self.passed += 1

    def report(self):
        def by_name(entries):
            return {self.name_of(test): reason for test, reason in entries}

        unexpected = [(test, "passed, but is marked as failing") for test in self.unexpectedSuccesses]
        failed = by_name(self.failures + self.errors + self.expectedFailures + unexpected)
        print("\n" + json.dumps({"passed": self.passed, "failed": failed, "skipped": by_name(self.skipped)}))
