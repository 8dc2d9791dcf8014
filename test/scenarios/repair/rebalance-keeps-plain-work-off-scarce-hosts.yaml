# Neither goal of a rebalance moves plain work to a GPU host, however empty or large it is.
- {type: provider.inventory, provider: gpu, inventory: {VCPU: 64, GPU: 8}}
- {type: provider.inventory, provider: p1, inventory: {VCPU: 8}}
- {type: provider.inventory, provider: p2, inventory: {VCPU: 8}}
- {type: boot, workload: web, count: 4, resources: {VCPU: 4}}
- {type: sim.ack}
- {type: rebalance, goal: spread, expect: {status: applied}}
- {type: rebalance, goal: pack, expect: {status: applied}}
- {type: sim.expect, hosts: {web: [p1, p1, p2, p2]}}
