# Largest first, the two instances of 3 would take a host each, and one of 2 would be left over.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 12}}
- {type: boot, workload: three, resources: {VCPU: 3}, count: 2}
- {type: boot, workload: two, resources: {VCPU: 2}, count: 3}
- {type: sim.ack}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 6}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 6}}
- {type: provider.set, provider: h1, status: draining}
- {type: sim.ack}
- {type: provider.delete, provider: h1, expect: {status: applied}}
