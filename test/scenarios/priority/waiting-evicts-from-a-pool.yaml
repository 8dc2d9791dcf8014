# A host that opens wakes a request whose victim is on another host, in the pool that they share.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: pool, shared: true, inventory: {DISK_GB: 100}}
- {type: aggregate.set, aggregate: all, providers: [h1, h2, pool]}
- {type: provider.set, provider: h2, status: disabled}
- {type: boot, workload: low, resources: {VCPU: 1, DISK_GB: 100}}
- {type: boot, workload: high, resources: {VCPU: 4, DISK_GB: 50}, priority: 1, wait: true, expect: {status: waiting}}
- {type: provider.set, provider: h2, status: enabled}
- {type: sim.expect, hosts: {high: [h2], low: []}}
