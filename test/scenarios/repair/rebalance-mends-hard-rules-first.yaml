# With one move to spend, the hard rule gets it. Packing then undoes neither.
- {type: provider.inventory, provider: a1, inventory: {VCPU: 8}, topology: {zone: a}}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 8}, topology: {zone: b}}
- {type: provider.inventory, provider: c, inventory: {VCPU: 8}, topology: {zone: c}}
- type: workload.adopt
  workload: a-soft
  groups: [{name: a, policy: anti-affinity, level: zone, soft: true}]
  placements:
    - {instance: 0, host: a1, allocations: {a1: {VCPU: 1}}}
    - {instance: 1, host: a1, allocations: {a1: {VCPU: 1}}}
  expect: {status: applied}
- type: workload.adopt
  workload: hard
  groups: [{name: h, policy: anti-affinity, level: zone}]
  placements:
    - {instance: 0, host: a1, allocations: {a1: {VCPU: 1}}}
    - {instance: 1, host: a2, allocations: {a2: {VCPU: 1}}}
  expect: {status: applied}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 8}, topology: {zone: a}}
- {type: rebalance, goal: pack, maxMoves: 1, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {a-soft: [a1, a1], hard: [a1, c]}}
- {type: rebalance, goal: pack, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {a-soft: [a1, c], hard: [a1, c]}}
- {type: rebalance, goal: pack, expect: {status: applied}}
