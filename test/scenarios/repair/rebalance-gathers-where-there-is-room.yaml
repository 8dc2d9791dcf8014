# The domain with the most members is full, so they join the others, even one move at a time.
- {type: provider.inventory, provider: a, inventory: {VCPU: 3}, topology: {zone: a}}
- {type: provider.inventory, provider: b, inventory: {VCPU: 8}, topology: {zone: b}}
- type: workload.adopt
  workload: db
  groups: [{name: db, policy: affinity, level: zone, soft: true}]
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 2, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 3, host: b, allocations: {b: {VCPU: 1}}}
  expect: {status: applied}
- {type: rebalance, goal: spread, maxMoves: 1, expect: {status: moving}}
- {type: sim.ack}
- {type: rebalance, goal: spread, maxMoves: 1, expect: {status: moving}}
- {type: sim.ack}
- {type: rebalance, goal: spread, maxMoves: 1, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [b, b, b, b]}}
- {type: rebalance, goal: spread, expect: {status: applied}}
