- {type: provider.inventory, provider: h1, inventory: {VCPU: 10}, topology: {zone: z, rack: r1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 10}, topology: {zone: z, rack: r2}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 10}, topology: {zone: z, rack: r3}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 10}, topology: {zone: z, rack: r4}}
- {type: provider.inventory, provider: h5, inventory: {VCPU: 10}, topology: {zone: z, rack: r5}}
- {type: provider.inventory, provider: disk, shared: true, inventory: {DISK_GB: 1}, topology: {zone: z, rack: r2}}
- {type: boot, workload: pinned, resources: {VCPU: 3}, movable: false, groups: [&apart {name: g, policy: anti-affinity}]}
- {type: boot, workload: close, resources: {VCPU: 1}, near: [disk], groups: [*apart]}
- {type: boot, workload: apart, resources: {VCPU: 2}, groups: [*apart]}
- {type: boot, workload: mine, resources: {VCPU: 1}, tenant: acme}
- {type: boot, workload: free, resources: {VCPU: 1}}
- {type: sim.ack}
- {type: sim.expect, hosts: &start {pinned: [h1], close: [h2], apart: [h3], mine: [h4], free: [h5]}}
- type: rebalance
  goal: pack
  dryRun: true
  expect: {status: moving, dryRun: true, moves: [{to: h1}, {to: h1}], before: {hostsInUse: 5}, after: {hostsInUse: 3}}
- {type: sim.ack}
- {type: sim.expect, hosts: *start}
- {type: rebalance, goal: pack, maxMoves: 0, expect: {status: applied}}
- {type: rebalance, id: r1, goal: pack, tenant: acme, expect: {moves: [{workload: mine, to: h1}]}}
- {type: rebalance, id: r1, goal: pack, tenant: acme, expect: {status: applied, repeat: true}}
# A move that is already in progress counts as done.
- {type: rebalance, goal: pack, expect: {moves: [{workload: free, to: h1}], before: {hostsInUse: 4}}}
- {type: sim.ack}
- {type: rebalance, goal: pack, expect: {status: applied, after: {hostsInUse: 3}}}
- {type: sim.expect, hosts: {pinned: [h1], close: [h2], apart: [h3], mine: [h1], free: [h1]}}
- {type: rebalance, goal: spread, expect: {moves: [{from: h1}, {from: h1}], after: {hostsInUse: 5}}}
- {type: sim.ack}
- {type: rebalance, goal: spread, expect: {status: applied}}
- {type: rebalance, maxMoves: 1001, expect: {reason: {code: too-large}}}
