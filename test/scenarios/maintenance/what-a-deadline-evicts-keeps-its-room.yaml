- {type: tenant.set, tenant: acme, limit: {VCPU: 4}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: db, tenant: acme, resources: {VCPU: 4}, movable: false, preemptible: false}
- {type: provider.inventory, provider: small, inventory: {VCPU: 2}}
- {type: provider.set, provider: h1, status: draining, deadlineSeconds: 10}
- {type: sim.advance, seconds: 10}
- {type: sim.expect, hosts: {db: []}}
# While it waits, it still counts in its tenant's limit.
- {type: boot, workload: more, tenant: acme, resources: {VCPU: 1}, expect: {reason: {code: over-quota}}}
# It takes the spare room from preemptible work, even of a higher priority.
- {type: provider.inventory, provider: small, inventory: {VCPU: 3}}
- {type: boot, workload: batch, resources: {VCPU: 3}, priority: 5, preemptible: true, expect: {status: placed}}
- {type: provider.inventory, provider: small, inventory: {VCPU: 4}}
- {type: sim.expect, hosts: {db: [], batch: [small]}}
- {type: policy.set, policy: {spare: {level: host, count: 1}}}
- {type: sim.expect, hosts: {db: [small], batch: []}}
