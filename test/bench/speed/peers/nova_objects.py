"""Converts the dataset's hosts and shapes to Nova's objects."""

from uuid import uuid4

from nova import objects
from nova.scheduler.host_manager import HostState
from oslo_utils import timeutils

CELL = str(uuid4())


def host_states_of(hosts, aggregates):
    limits = {aggregate["name"]: limits_of(aggregate) for aggregate in aggregates}
    zones = {
        zone: objects.Aggregate(name=zone, metadata={"availability_zone": zone})
        for zone in {host["zone"] for host in hosts}
    }
    return [
        host_state_of(host, [zones[host["zone"]], *(limits[name] for name in host["aggregates"])])
        for host in hosts
    ]


def limits_of(aggregate):
    metadata = {
        "max_instances_per_host": str(aggregate["maxInstances"]),
        "max_io_ops_per_host": str(aggregate["maxIoOps"]),
    }
    return objects.Aggregate(name=aggregate["name"], hosts=aggregate["hosts"], metadata=metadata)


def host_state_of(host, aggregates):
    state = HostState(host["name"], host["name"], CELL)
    service = {"disabled": False, "forced_down": False, "last_seen_up": timeutils.utcnow()}
    state.update(compute=compute_node_of(host), service=service, aggregates=aggregates)
    return state


def compute_node_of(host):
    total, used = host["inventory"], host["used"]
    return objects.ComputeNode(
        uuid=str(uuid4()),
        updated_at=None,
        vcpus=total["VCPU"],
        vcpus_used=used["VCPU"],
        memory_mb=total["MEMORY_MB"],
        free_ram_mb=total["MEMORY_MB"] - used["MEMORY_MB"],
        local_gb=total["DISK_GB"],
        local_gb_used=used["DISK_GB"],
        free_disk_gb=total["DISK_GB"] - used["DISK_GB"],
        disk_available_least=None,
        cpu_allocation_ratio=1.0,
        ram_allocation_ratio=1.0,
        disk_allocation_ratio=1.0,
        stats={"num_instances": str(host["instances"]), **{stat_of(name): "yes" for name in host["capabilities"]}},
        host_ip=None,
        hypervisor_type="QEMU",
        hypervisor_version=1,
        hypervisor_hostname=host["name"],
        cpu_info=None,
        supported_hv_specs=[],
        numa_topology=None,
        pci_device_pools=None,
        metrics=None,
    )


def request_spec_of(resources, capabilities):
    flavor = objects.Flavor(
        vcpus=resources["VCPU"],
        memory_mb=resources["MEMORY_MB"],
        root_gb=resources["DISK_GB"],
        ephemeral_gb=0,
        extra_specs={f"capabilities:{stat_of(name)}": "yes" for name in capabilities},
    )
    return objects.RequestSpec(
        instance_uuid=str(uuid4()),
        flavor=flavor,
        image=objects.ImageMeta(properties=objects.ImageMetaProps()),
        instance_group=None,
        scheduler_hints={},
        numa_topology=None,
        pci_requests=None,
    )


def stat_of(capability):
    """Replaces colons, which Nova reads as scope separators in an extra spec."""
    return capability.replace(":", "_")
