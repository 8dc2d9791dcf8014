- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: tenant.set, tenant: red, quota: {VCPU: 1}}
- {type: boot, workload: pair, tenant: red, resources: {VCPU: 1}, count: 2, groups: [{name: close, policy: affinity}]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 2}}
- {type: boot, workload: guest, resources: {VCPU: 2}, priority: 9}
# Its instances restart together, and together they borrow.
- {type: sim.fail, level: host, name: h1}
- {type: sim.expect, hosts: {pair: [], guest: [h2]}}
- {type: tenant.set, tenant: red, quota: {VCPU: 2}}
- {type: sim.expect, hosts: {pair: [h2, h2], guest: []}}
