# An eviction can free a device, a pool, a place under the instance limit or a rack.
- {
    type: provider.inventory,
    provider: h1,
    inventory: { VCPU: 8 },
    topology: { rack: r1 },
    children: [{ provider: gpu0, inventory: { GPU: 1 } }],
  }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 8 }, topology: { rack: r1 } }
- { type: provider.inventory, provider: pool, shared: true, inventory: { DISK_GB: 100 } }
- { type: aggregate.set, aggregate: all, providers: [h1, h2, pool] }
- { type: boot, workload: gpu, parts: [{ resources: { GPU: 1 } }] }
- { type: boot, workload: disk, resources: { VCPU: 1, DISK_GB: 100 }, hosts: { only: [h2] } }
- {
    type: boot,
    workload: member,
    resources: { VCPU: 1 },
    hosts: { only: [h2] },
    groups: [{ name: g, policy: anti-affinity, level: rack }],
  }
- {
    type: boot,
    workload: a,
    parts: [{ resources: { GPU: 1 } }],
    priority: 1,
    expect: { evicts: [{ workload: gpu }] },
  }
- {
    type: boot,
    workload: b,
    resources: { VCPU: 1, DISK_GB: 50 },
    hosts: { only: [h1] },
    priority: 1,
    expect: { evicts: [{ workload: disk, host: h2 }] },
  }
- {
    type: boot,
    workload: c,
    resources: { VCPU: 1 },
    hosts: { only: [h1] },
    groups: [{ name: g, policy: anti-affinity, level: rack }],
    priority: 1,
    expect: { evicts: [{ workload: member }] },
  }
- { type: boot, workload: slot, resources: { VCPU: 1 }, hosts: { only: [h2] } }
- { type: policy.set, policy: { maxInstancesPerHost: 1 } }
- { type: boot, workload: d, resources: { VCPU: 1 }, priority: 1, expect: { evicts: [{ workload: slot }] } }
