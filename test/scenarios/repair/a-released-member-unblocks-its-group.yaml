# The group fits nowhere as a whole. Once its large member is released, the other restarts at once.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: small, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}]}
- {type: boot, workload: big, resources: {VCPU: 3}, groups: [{name: g, policy: affinity}]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 2}}
- {type: provider.set, provider: h1, status: fenced}
- {type: release, workload: big}
- {type: sim.expect, hosts: {small: [h2]}}
