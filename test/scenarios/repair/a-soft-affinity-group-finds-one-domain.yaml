# `pack` prefers the small hosts. Yet a batch, a drain and a failover each choose a zone that holds all the members.
- {type: policy.set, policy: {strategy: pack, maxMovesPerHost: 1}}
- {type: provider.inventory, provider: a1, inventory: {VCPU: 3}, topology: {zone: a}}
- {type: provider.inventory, provider: b1, inventory: {VCPU: 2}, topology: {zone: b}}
- type: batch
  boots:
    - {type: boot, workload: db, resources: {VCPU: 1}, groups: [{name: g, policy: affinity, level: zone, soft: true}]}
    - {type: boot, workload: web, resources: {VCPU: 1}, count: 2, groups: [{name: g, policy: affinity, level: zone, soft: true}]}
- {type: sim.expect, hosts: {db: [a1], web: [a1, a1]}}
- {type: sim.ack}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 1}, topology: {zone: a}}
- {type: provider.inventory, provider: c1, inventory: {VCPU: 4}, topology: {zone: c}}
- {type: provider.set, provider: a1, status: draining}
- {type: sim.ack}
- {type: sim.ack}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [c1], web: [c1, c1]}}
- {type: provider.inventory, provider: d1, inventory: {VCPU: 4}, topology: {zone: d}}
- {type: provider.set, provider: c1, status: fenced}
- {type: sim.expect, hosts: {db: [d1], web: [d1, d1]}}
