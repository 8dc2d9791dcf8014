- {type: provider.inventory, provider: h1, inventory: {VCPU: 16}}
- {type: tenant.set, tenant: lab, limit: {VCPU: 4}}
- {type: tenant.set, tenant: red, parent: lab, quota: {VCPU: 2}}
- {type: boot, workload: demo, tenant: lab, resources: {VCPU: 4}, startAt: "2026-01-01T01:00:00Z", durationSeconds: 60, expect: {status: booked}}
- {type: boot, workload: short, tenant: lab, resources: {VCPU: 2}, count: 2, durationSeconds: 600, expect: {status: placed}}
# The booking takes the whole limit, and short ends before it, so evicting short doesn't help.
- {type: boot, workload: forever, tenant: red, resources: {VCPU: 2}, expect: {reason: {code: over-quota}}}
- {type: boot, workload: brief, tenant: red, resources: {VCPU: 2}, durationSeconds: 60, expect: {evicts: [{workload: short}]}}
# The instance of short that now waits has no part of the limit to give back when short ends.
- {type: update, workload: brief, durationSeconds: 7200, expect: {reason: {code: over-quota}}}
