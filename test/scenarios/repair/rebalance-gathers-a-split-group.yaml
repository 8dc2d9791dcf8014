# A hard affinity group that a new topology has split comes together, with several moves in one plan.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, topology: {rack: r1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, topology: {rack: r1}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 8}, topology: {rack: r1}}
- type: workload.adopt
  workload: db
  groups: [{name: db, policy: affinity, level: rack}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 1, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 2, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 3, host: h2, allocations: {h2: {VCPU: 1}}}
    - {instance: 4, host: h3, allocations: {h3: {VCPU: 1}}}
  expect: {status: applied}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, topology: {rack: r2}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 8}, topology: {rack: r3}}
- {type: rebalance, goal: spread, expect: {status: moving}}
- {type: boot, workload: late, resources: {VCPU: 1}, groups: [{name: db, policy: affinity, level: rack}],
   expect: {status: refused}}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [h1, h1, h1, h1, h1]}}
- {type: rebalance, goal: spread, expect: {status: applied}}
