# A host that reports a pool as unreachable gets no share of it, while the pool serves the others.
- {type: provider.inventory, provider: nas, shared: true, inventory: {DISK_GB: 100}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, unreachablePools: [nas]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 1}}
- {type: aggregate.set, aggregate: nas-users, providers: [nas, h1, h2]}
- {type: boot, workload: a, resources: {VCPU: 1, DISK_GB: 1}, expect: {placements: [{host: h2}]}}
- {type: move, workload: a, expect: {status: refused}}
- {type: boot, workload: b, resources: {VCPU: 1, DISK_GB: 1}, wait: true, expect: {status: waiting}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: sim.expect, hosts: {b: [h1]}}
