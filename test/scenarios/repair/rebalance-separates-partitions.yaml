# The smaller partition leaves the rack that two now share.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, topology: {rack: r1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, topology: {rack: r2}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 8}, topology: {rack: r3}}
- type: workload.adopt
  workload: p
  groups: [{name: g, policy: partition, level: rack, partition: p}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 1, host: h1, allocations: {h1: {VCPU: 1}}}
  expect: {status: applied}
- type: workload.adopt
  workload: q
  groups: [{name: g, policy: partition, level: rack, partition: q}]
  placements:
    - {instance: 0, host: h2, allocations: {h2: {VCPU: 1}}}
  expect: {status: applied}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, topology: {rack: r1}}
- {type: rebalance, goal: pack, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {p: [h1, h1], q: [h3]}}
