# Only numa1 has room for both, so numa0 stays free.
- {type: provider.inventory, provider: h, inventory: {VCPU: 32, MEMORY_MB: 128000}}
- {type: boot, workload: a, resources: {VCPU: 12, MEMORY_MB: 60000}}
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 16, MEMORY_MB: 50000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 16, MEMORY_MB: 78000}, capabilities: ["hw:numa:node"]}
- type: boot
  workload: c
  resources: {VCPU: 16, MEMORY_MB: 40000}
  expect: {placements: [{allocations: {h/numa0: {VCPU: 16, MEMORY_MB: 40000}}}]}
