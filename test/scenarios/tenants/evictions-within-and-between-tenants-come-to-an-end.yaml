- {type: provider.inventory, provider: h1, inventory: {VCPU: 7}}
- {type: tenant.set, tenant: blue, quota: {VCPU: 5}}
- {type: boot, workload: top, tenant: blue, resources: {VCPU: 1}, priority: 2}
- {type: boot, workload: guest, resources: {VCPU: 3}, priority: 2}
- {type: boot, workload: small, tenant: blue, resources: {VCPU: 1}, count: 3, priority: -1}
- {type: boot, workload: filler, resources: {VCPU: 1}, wait: true, expect: {status: waiting}}
# It takes the place of small, which takes its quota back from guest. If guest evicted it, that would start again.
- {type: boot, workload: large, tenant: blue, resources: {VCPU: 3}, expect: {status: placed}}
- {type: sim.expect, hosts: {top: [h1], large: [h1], guest: []}}
