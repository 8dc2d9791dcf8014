- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: tenant.set, tenant: red, quota: {VCPU: 2}}
- {type: boot, workload: fixed, tenant: red, resources: {VCPU: 1}, preemptible: false}
- {type: boot, workload: large, tenant: red, resources: {VCPU: 2}, priority: 1}
- {type: boot, workload: filler, resources: {VCPU: 1}}
- {type: boot, workload: small, tenant: red, resources: {VCPU: 1}, priority: -1, wait: true, expect: {status: waiting}}
# It evicts large, so small takes red's quota back from it. Then large and filler return, and it must leave them alone.
- {type: boot, workload: guest, resources: {VCPU: 3}, priority: 3, expect: {status: placed}}
- {type: sim.expect, hosts: {fixed: [h1], guest: []}}
