# Only 5+3+2 and 4+3+3 keeps each instance on one node. The large one spans both nodes of the other host.
- {type: policy.set, policy: {solver: milp, strategy: pack}}
- type: provider.inventory
  provider: h1
  children:
    - {provider: h1/numa0, inventory: {VCPU: 10, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h1/numa1, inventory: {VCPU: 10, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- type: provider.inventory
  provider: h2
  children:
    - {provider: h2/numa0, inventory: {VCPU: 11, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h2/numa1, inventory: {VCPU: 11, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- type: sim.batch
  messages:
    - {type: boot, workload: a, resources: {VCPU: 5}, expect: {placements: [{host: h1}]}}
    - {type: boot, workload: b, resources: {VCPU: 4}, expect: {placements: [{host: h1}]}}
    - {type: boot, workload: c, count: 3, resources: {VCPU: 3}, expect: {status: placed}}
    - {type: boot, workload: d, resources: {VCPU: 2}, expect: {placements: [{host: h1}]}}
    - {type: boot, workload: large, resources: {VCPU: 22}, expect: {placements: [{allocations: {h2/numa0: {VCPU: 11}, h2/numa1: {VCPU: 11}}}]}}
