# One victim frees enough for both members, but only the smaller member may evict it.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: hi, priority: 100, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}]}
- {type: boot, workload: lo, resources: {VCPU: 3}, groups: [{name: g, policy: affinity}]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: boot, workload: mid, priority: 50, resources: {VCPU: 4}}
- {type: sim.ack}
- {type: provider.set, provider: h1, status: fenced}
- {type: sim.expect, hosts: {hi: [h2], lo: [h2]}}
