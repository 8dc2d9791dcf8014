# hi needs one member's destination. The whole affinity group stays at its source.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: lo, count: 2, resources: {VCPU: 2}, groups: [{name: g, policy: affinity}]}
- {type: sim.ack}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: move, workload: lo, expect: {status: moving}}
- {type: boot, workload: hi, priority: 9, resources: {VCPU: 2}, hosts: {only: [h2]}, expect: {evicts: [{workload: lo, host: h2}]}}
- {type: sim.ack}
- {type: sim.expect, hosts: {lo: [h1, h1], hi: [h2]}}
