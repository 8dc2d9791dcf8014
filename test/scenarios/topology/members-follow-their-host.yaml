# A host without the group's key takes no member, and one that changes rack takes its members along.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: boot, workload: a, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, level: rack}], expect: {reason: {code: no-match}}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, topology: {rack: a}}
- {type: boot, workload: a, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, level: rack}]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, topology: {rack: a}}
- {type: boot, workload: b, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, level: rack}], expect: {status: refused}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, topology: {rack: b}}
- {type: boot, workload: b, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, level: rack}]}
- {type: sim.expect, hosts: {a: [h1], b: [h2]}}
