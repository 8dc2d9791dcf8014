- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: dns, resources: {VCPU: 1}}
- {type: boot, workload: dns, tenant: red, resources: {VCPU: 1}, expect: {reason: {code: forbidden}}}
- {type: boot, workload: web, tenant: red, resources: {VCPU: 1}}
- {type: release, workload: web, tenant: blue, expect: {reason: {code: forbidden}}}
# For a tenant's token, another tenant's name is like one that nobody has.
- {type: release, workload: web, tenant: blue, tenantOnly: true, expect: {status: released, instances: []}}
- {type: update, workload: web, tenant: blue, tenantOnly: true, count: 2, expect: {reason: {code: unknown-workload}}}
- {type: sim.expect, hosts: {web: [h1]}}
