# The two newest instances are on different nodes. Two on one node are as few.
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: a, resources: {VCPU: 4}}
- {type: boot, workload: b, resources: {VCPU: 4}}
- {type: boot, workload: c, resources: {VCPU: 4}}
- {type: boot, workload: d, resources: {VCPU: 4}}
- type: boot
  workload: urgent
  priority: 1
  resources: {VCPU: 8}
  expect: {placements: [{allocations: {h/numa1: {VCPU: 8}}}], evicts: [{workload: b}, {workload: d}]}
