- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: tenant.set, tenant: blue, quota: {VCPU: 2}}
- {type: boot, workload: small, tenant: blue, resources: {VCPU: 1}}
- {type: boot, workload: guest, resources: {VCPU: 4}, priority: 2, wait: true, expect: {status: waiting}}
# If it evicted small, guest would evict it, and small would take its quota back from guest, without end.
- {type: boot, workload: large, tenant: blue, resources: {VCPU: 4}, priority: 1, wait: true, expect: {status: waiting}}
- {type: sim.expect, hosts: {small: [h1], guest: [], large: []}}
# It may still evict what another tenant borrows, although its own work has a lower priority.
- {type: release, workload: large}
- {type: boot, workload: filler, resources: {VCPU: 1}, priority: 3}
- {type: boot, workload: medium, tenant: blue, resources: {VCPU: 3}, priority: 4, expect: {evicts: [{workload: filler}]}}
