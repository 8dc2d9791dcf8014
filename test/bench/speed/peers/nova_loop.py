"""Runs and times Nova's filters and weighers over hosts in memory. See nova.ts for what is measured."""

import gc
import logging
import time

import nova.conf
from nova import objects

# Nova's modules refer to its object classes at import time, so register them first.
objects.register_all()

from nova.scheduler import filters, weights

from nova_objects import host_states_of, request_spec_of

CONF = nova.conf.CONF
LIMIT_FILTERS = ["AggregateNumInstancesFilter", "AggregateIoOpsFilter"]
YEAR_SECONDS = 365 * 24 * 3600


class Loop:
    def __init__(self):
        CONF([], project="nova", default_config_files=[], default_config_dirs=[])
        # No host sends heartbeats here, and ComputeFilter would drop them all after a minute.
        CONF.set_override("service_down_time", YEAR_SECONDS)
        # At its default level Nova writes a line for each host that is under two different limits.
        logging.disable(logging.INFO)
        options = CONF.filter_scheduler
        self.filter_handler = filters.HostFilterHandler()
        available = self.filter_handler.get_matching_classes(options.available_filters)
        by_name = {kind.__name__: kind for kind in available}
        self.filters = [by_name[name]() for name in options.enabled_filters + LIMIT_FILTERS]
        self.weight_handler = weights.HostWeightHandler()
        self.weighers = [kind() for kind in self.weight_handler.get_matching_classes(options.weight_classes)]
        self.hosts = []

    def load(self, hosts, aggregates):
        self.hosts = host_states_of(hosts, aggregates)
        # Otherwise garbage collection would scan the whole fleet during the timed loop.
        gc.collect()
        gc.freeze()

    def decide(self, resources, capabilities=None):
        """Consumes the best host, and returns the milliseconds that choosing it took."""
        spec = request_spec_of(resources, capabilities["require"] if capabilities else [])
        candidates = [host for host in self.hosts if has_capacity(host, resources)]

        started = time.perf_counter()
        passed = self.filter_handler.get_filtered_objects(self.filters, candidates, spec)
        ranked = self.weight_handler.get_weighed_objects(self.weighers, passed, spec)
        elapsed_ms = (time.perf_counter() - started) * 1000

        # A refusal skips the weighers, so it must not be timed as a decision.
        if not ranked:
            raise LookupError(f"No host for {resources} with {capabilities}")
        ranked[0].obj.consume_from_request(spec)
        return elapsed_ms


def has_capacity(host, resources):
    return (
        host.vcpus_total - host.vcpus_used >= resources["VCPU"]
        and host.free_ram_mb >= resources["MEMORY_MB"]
        and host.free_disk_mb >= resources["DISK_GB"] * 1024
    )
