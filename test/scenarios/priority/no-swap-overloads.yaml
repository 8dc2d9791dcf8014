# Two instances can't trade hosts directly, as each would briefly share one. By way of a third host they can.
- {type: provider.inventory, provider: node1, inventory: {CAPACITY: 100}}
- {type: provider.inventory, provider: node2, inventory: {CAPACITY: 100}}
- {type: boot, workload: a, resources: {CAPACITY: 90}}
- {type: boot, workload: b, resources: {CAPACITY: 90}}
- type: sim.batch
  messages:
    - {type: move, workload: a, to: node2, expect: {reason: {code: no-capacity}}}
    - {type: move, workload: b, to: node1, expect: {reason: {code: no-capacity}}}
- {type: provider.inventory, provider: node3, inventory: {CAPACITY: 100}}
- {type: move, workload: a, to: node3, expect: {status: moving}}
- {type: move, workload: b, to: node1, expect: {reason: {code: no-capacity}}}
- {type: sim.ack}
- {type: move, workload: b, to: node1, expect: {status: moving}}
- {type: sim.ack}
- {type: move, workload: a, to: node2}
- {type: sim.ack}
- {type: sim.expect, hosts: {a: [node2], b: [node1]}}
