# Memory is divided as the processors are, among no more nodes than it takes, within each node's units.
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa2, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa3, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- type: boot
  workload: a
  resources: {VCPU: 12, MEMORY_MB: 3000}
  expect: {placements: [{allocations: {h/numa0: {VCPU: 6, MEMORY_MB: 1500}, h/numa1: {VCPU: 6, MEMORY_MB: 1500}}}]}
- type: boot
  workload: b
  resources: {VCPU: 18, MEMORY_MB: 9000}
  expect:
    placements:
      - allocations:
          h/numa0: {VCPU: 2, MEMORY_MB: 1000}
          h/numa2: {VCPU: 8, MEMORY_MB: 4000}
          h/numa3: {VCPU: 8, MEMORY_MB: 4000}
- {type: boot, workload: c, resources: {VCPU: 3}, expect: {reason: {code: no-capacity, nearest: [{host: h, short: {VCPU: 1}}]}}}
- {type: boot, workload: c, resources: {VCPU: 33}, expect: {reason: {code: no-match}}}
- {type: release, workload: b}
- {type: resize, workload: a, resources: {VCPU: 8, MEMORY_MB: 3000}, expect: {placements: [{allocations: {h/numa0: {VCPU: 8, MEMORY_MB: 3000}}}]}}
- type: resize
  workload: a
  resources: {VCPU: 10, MEMORY_MB: 3000}
  expect: {placements: [{allocations: {h/numa0: {VCPU: 5, MEMORY_MB: 1500}, h/numa1: {VCPU: 5, MEMORY_MB: 1500}}}]}
- {type: release, workload: a}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: {total: 8, allocationRatio: 4, stepSize: 2, minUnit: 4}, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: {total: 8, allocationRatio: 4, stepSize: 2, minUnit: 4}, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: d, resources: {VCPU: 10}, expect: {placements: [{allocations: {h/numa0: {VCPU: 6}, h/numa1: {VCPU: 4}}}]}}
- {type: boot, workload: e, resources: {VCPU: 11}, expect: {reason: {code: no-match}}}
- type: boot
  workload: e
  resources: {VCPU: 18}
  expect:
    reason:
      message: >-
        no host has room; the closest, h, gives one instance at most 16 VCPU (maxUnit); no host could take it even if
        empty
