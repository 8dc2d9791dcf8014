# New room goes to the drain, although the wait is older.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: batch, resources: {VCPU: 8}, wait: true, preemptible: false, expect: {status: waiting}}
- {type: boot, workload: db, resources: {VCPU: 4}, priority: 9}
- {type: sim.ack}
- {type: provider.set, provider: h1, status: draining}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [h2], batch: []}}
