- { type: provider.inventory, provider: h1, inventory: { VCPU: 8 } }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 8 } }
- {
    type: boot,
    workload: db,
    count: 2,
    resources: { VCPU: 1 },
    groups: [{ name: db, policy: anti-affinity }],
  }
- { type: sim.ack }
- { type: provider.inventory, provider: h3, inventory: { VCPU: 8 } }
- { type: provider.set, provider: h1, status: draining }
- { type: sim.expect, hosts: { db: [h1, h2] } }
- { type: sim.ack }
- { type: sim.expect, hosts: { db: [h2, h3] } }
- { type: provider.set, provider: h2, status: fenced }
- { type: sim.expect, hosts: { db: [h3] } }
- { type: provider.set, provider: h1, status: enabled }
- { type: sim.expect, hosts: { db: [h1, h3] } }
