- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 4}}
- {type: boot, workload: pair, count: 2, resources: {VCPU: 2}, hosts: {only: [h4]}}
- {type: boot, workload: train, count: 3, gang: true, resources: {VCPU: 4}}
- {type: boot, workload: one, resources: {VCPU: 4}, priority: 1, dryRun: true, expect: {evicts: [{workload: pair}, {workload: pair}]}}
# Once the gang must go, its room is enough.
- type: boot
  workload: two
  count: 2
  resources: {VCPU: 4}
  priority: 1
  expect: {evicts: [{workload: train}, {workload: train}, {workload: train}]}
