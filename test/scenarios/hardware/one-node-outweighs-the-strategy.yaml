# The fuller host has room only across its nodes, so it is the last choice for a boot, a move and a rebalance.
- {type: policy.set, policy: {strategy: pack}}
- type: provider.inventory
  provider: full
  children:
    - {provider: full/numa0, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: full/numa1, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: old, count: 2, resources: {VCPU: 6}, movable: false}
- type: provider.inventory
  provider: empty
  children:
    - {provider: empty/numa0, inventory: {VCPU: 4, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: empty/numa1, inventory: {VCPU: 4, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- type: provider.inventory
  provider: spare
  children:
    - {provider: spare/numa0, inventory: {VCPU: 4, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: spare/numa1, inventory: {VCPU: 4, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: a, resources: {VCPU: 4}, expect: {placements: [{host: empty}]}}
- {type: move, workload: a, expect: {moves: [{to: spare}]}}
- {type: instance.started, provider: spare, workload: a, instance: 0}
- {type: rebalance, goal: consolidate}
- {type: sim.expect, hosts: {a: [spare]}}
- {type: boot, workload: b, count: 3, resources: {VCPU: 4}}
- {type: sim.expect, hosts: {b: [empty, empty, spare]}}
- type: boot
  workload: c
  resources: {VCPU: 4}
  expect: {placements: [{allocations: {full/numa0: {VCPU: 2}, full/numa1: {VCPU: 2}}}]}
