- {type: policy.set, policy: {spare: {level: rack, count: 1}}}
- {type: tenant.set, tenant: ml, quota: {VCPU: 8}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, topology: {rack: r1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}, topology: {rack: r1}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}, topology: {rack: r2}}
- {type: boot, workload: db, resources: {VCPU: 4}, preemptible: false, priority: -5, expect: {placements: [{host: h1}]}}
# A tenant is told nothing of other work.
- type: boot
  workload: model
  tenant: ml
  resources: {VCPU: 4}
  hosts: {only: [h3]}
  preemptible: false
  expect:
    reason:
      message: >-
        there is room for it, but the policy keeps spare room for the loss of any one rack: after one such loss, it
        would have no host to restart on, as no other host is in service and meets its conditions; only preemptible
        work may use spare room
- {type: boot, workload: train, tenant: ml, count: 2, resources: {VCPU: 4}, priority: 100, expect: {status: placed}}
- {type: sim.fail, level: rack, name: r1}
- {type: sim.expect, hosts: {db: [h3], train: []}}
# A drain takes the room in the same way.
- {type: provider.set, provider: h1, status: enabled}
- {type: sim.ack}
- {type: sim.expect, hosts: {train: [h1]}}
- {type: provider.set, provider: h3, status: draining}
- {type: sim.advance, seconds: 61}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [h1], train: []}}
