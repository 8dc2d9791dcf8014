# A soft rule is not mended at the cost of distance, of another tenant's instance, or of one that may not move.
- {type: provider.inventory, provider: a, inventory: {VCPU: 8}, topology: {zone: a}}
- {type: provider.inventory, provider: b, inventory: {VCPU: 8}, topology: {zone: b}}
- type: workload.adopt
  workload: near
  groups: [{name: n, policy: anti-affinity, level: zone, soft: true}]
  near: [a]
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
  expect: {status: applied}
- type: workload.adopt
  workload: fixed
  groups: [{name: f, policy: anti-affinity, level: zone, soft: true}]
  movable: false
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
  expect: {status: applied}
- type: workload.adopt
  workload: theirs
  groups: [{name: t, policy: anti-affinity, level: zone, soft: true}]
  tenant: them
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
  expect: {status: applied}
- {type: rebalance, goal: pack, tenant: us, expect: {status: applied}}
- {type: rebalance, goal: pack, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {near: [a, a], fixed: [a, a], theirs: [a, b]}}
