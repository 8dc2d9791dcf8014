# A group spans a tenant's workloads, refuses a different rule while it has members, and binds no other tenant.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: boot, workload: a, tenant: acme, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, max: 2}]}
- {type: boot, workload: b, tenant: acme, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, max: 2}], expect: {status: placed}}
- {type: boot, workload: c, tenant: acme, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, max: 2}], expect: {reason: {code: no-capacity}}}
- {type: boot, workload: c, tenant: acme, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}], expect: {reason: {code: conflict}}}
- {type: boot, workload: d, tenant: beta, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity}], expect: {status: placed}}
- {type: release, workload: a}
- {type: release, workload: b}
- {type: boot, workload: c, tenant: acme, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}], expect: {status: placed}}
