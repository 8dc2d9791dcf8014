- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: tenant.set, tenant: red, quota: {VCPU: 4}}
- {type: tenant.set, tenant: blue, quota: {VCPU: 2}}
- {type: boot, workload: high, tenant: red, resources: {VCPU: 2}, priority: 5}
- {type: boot, workload: mid, tenant: red, resources: {VCPU: 2}, priority: 3}
- {type: boot, workload: low, tenant: red, resources: {VCPU: 2}, priority: 1}
- {type: boot, workload: lowest, tenant: red, resources: {VCPU: 2}}
# A borrower of any priority gets only what red borrows.
- {type: boot, workload: greedy, resources: {VCPU: 6}, priority: 99, expect: {status: refused}}
- {type: boot, workload: job, tenant: blue, resources: {VCPU: 2}, priority: -5, expect: {evicts: [{workload: lowest}]}}
- {type: boot, workload: guest, resources: {VCPU: 2}, priority: 99, expect: {evicts: [{workload: low}]}}
- {type: boot, workload: more, resources: {VCPU: 2}, priority: 99, expect: {status: refused}}
# Within a tenant, priorities hold as ever.
- {type: boot, workload: top, tenant: red, resources: {VCPU: 2}, priority: 4, expect: {evicts: [{workload: mid}]}}
- {type: update, workload: high, preemptible: false, expect: {status: placed}}
- {type: update, workload: high, count: 3, expect: {reason: {code: over-quota}}}
