"""Runs Placement's gabbi files, each against an empty server.

The argument is `api` for the files that need no setting of the server, or `roles` for those of the default policy.
"""

import pathlib
import sys
import unittest
from urllib.parse import urlsplit

import loopback_only  # noqa: F401
import httpx
import yaml
from driver import Outcome, empty_server
from gabbi.handlers import RESPONSE_HANDLERS
from gabbi.suitemaker import test_suite_from_dict
from placement.tests import functional
from placement.tests.functional.fixtures import gabbits

FOLDER = pathlib.Path(functional.__file__).with_name("gabbits")
GROUP_BY_FIXTURE = {
    "SecureRBACPolicyFixture": "roles",
    # These change a setting that Berth doesn't have.
    "LegacyRBACPolicyFixture": None,
    "OpenPolicyFixture": None,
    "CORSFixture": None,
}


class Api:
    def __init__(self, url, transport=None):
        headers = {"x-auth-token": "admin", "accept": "application/json"}
        self.client = httpx.Client(base_url=url, transport=transport, headers=headers, trust_env=False, timeout=60)

    def __call__(self, method, path, body=None, version=39):
        headers = {"openstack-api-version": f"placement 1.{version}"}
        answer = self.client.request(method, path, json=body, headers=headers).raise_for_status()
        return answer.json() if answer.content else None


def transfer(source, target):
    """A fixture writes straight to the database of a Placement in this process, so its data is sent on from there."""
    classes = [each["name"] for each in source("GET", "/resource_classes")["resource_classes"]]
    for kind, names in (("resource_classes", classes), ("traits", source("GET", "/traits")["traits"])):
        for name in names:
            if name.startswith("CUSTOM_"):
                target("PUT", f"/{kind}/{name}")

    def rewrite(path, document):
        generation = target("GET", path)["resource_provider_generation"]
        target("PUT", path, document | {"resource_provider_generation": generation})

    listed = source("GET", "/resource_providers")["resource_providers"]
    providers = {f"/resource_providers/{each['uuid']}": each for each in listed}
    consumers = set()
    for path, provider in providers.items():
        target("POST", "/resource_providers", {key: provider[key] for key in ("name", "uuid", "parent_provider_uuid")})
        # At this version, setting aggregates leaves the generation alone, as the fixtures do.
        target("PUT", f"{path}/aggregates", source("GET", f"{path}/aggregates")["aggregates"], version=18)
        for part in ("traits", "inventories"):
            document = source("GET", f"{path}/{part}")
            if document[part]:
                rewrite(f"{path}/{part}", document)
        consumers |= source("GET", f"{path}/allocations")["allocations"].keys()
    for path in sorted(f"/allocations/{consumer}" for consumer in consumers):
        # Later versions demand a consumer's type, which the fixtures leave unset.
        target("PUT", path, source("GET", path, version=37) | {"consumer_generation": None}, version=37)
    # Tests expect the generations that the fixture's many small writes leave.
    for path, provider in providers.items():
        for _ in range(provider["generation"] - target("GET", path)["generation"]):
            rewrite(f"{path}/inventories", source("GET", f"{path}/inventories"))


def run(file, document, fixture):
    url = empty_server(file.stem)
    # Besides its data, it sets the environment variables that the file refers to.
    with fixture:
        transfer(Api("http://localhost", httpx.WSGITransport(gabbits.setup_app())), Api(url))
    address = urlsplit(url)
    test_suite_from_dict(
        loader=unittest.defaultTestLoader,
        test_base_name=file.stem,
        suite_dict=document,
        test_directory=str(FOLDER),
        host=address.hostname,
        port=address.port,
        fixture_module=None,
        intercept=None,
        handlers=[handler() for handler in RESPONSE_HANDLERS],
    ).run(outcome)


outcome = Outcome(lambda test: f"{test.test_base_name}: {test.test_data['name']}")
for file in sorted(FOLDER.glob("*.yaml")):
    document = yaml.safe_load(file.read_text())
    (fixture_name,) = document.pop("fixtures")
    if GROUP_BY_FIXTURE.get(fixture_name, "api") == sys.argv[1]:
        run(file, document, getattr(gabbits, fixture_name)())
outcome.report()
