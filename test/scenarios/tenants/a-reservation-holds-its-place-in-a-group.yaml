- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, topology: {rack: a}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 2}, topology: {rack: a}}
- {type: boot, workload: first, resources: {VCPU: 4}}
- {type: boot, workload: large, resources: {VCPU: 8}, wait: true, groups: [{name: db, policy: anti-affinity, level: rack}]}
- {type: sim.advance, seconds: 301}
- type: boot
  workload: small
  resources: {VCPU: 1}
  groups: [{name: db, policy: anti-affinity, level: rack}]
  expect: {status: refused}
- {type: release, workload: first}
- {type: sim.expect, hosts: {large: [h1]}}
