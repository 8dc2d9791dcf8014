- {type: provider.inventory, provider: h1, inventory: {VCPU: 6}}
- {type: boot, workload: large, resources: {VCPU: 6}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 10}}
- {type: boot, workload: pinned, resources: {VCPU: 4}, movable: false}
- {type: boot, workload: small, resources: {VCPU: 3}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 10}}
- {type: boot, workload: other, resources: {VCPU: 7}, movable: false}
- {type: sim.ack}
- type: rebalance
  goal: pack
  expect: {status: moving, moves: [{workload: small, to: h3}, {workload: large, to: h2}], after: {hostsInUse: 2}}
- {type: sim.ack}
- {type: sim.expect, hosts: {small: [h3], large: [h1]}}
- {type: sim.ack}
- {type: sim.expect, hosts: {small: [h3], large: [h2]}}
