# No member restarts where the others could not follow.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: app, resources: {VCPU: 1}, groups: [{name: pair, policy: affinity}]}
- {type: boot, workload: cache, resources: {VCPU: 3}, groups: [{name: pair, policy: affinity}]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 3}}
- {type: provider.set, provider: h1, status: fenced}
- {type: sim.expect, hosts: {app: [], cache: []}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
- {type: sim.expect, hosts: {app: [h3], cache: [h3]}}
