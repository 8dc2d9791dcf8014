- {type: policy.set, policy: {spare: {level: host}}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, capabilities: ["storage:ssd"]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
# The other hosts have enough in sum, but not in one piece.
- {type: boot, workload: large, resources: {VCPU: 6}, preemptible: false, expect: {reason: {code: no-capacity}}}
- type: boot
  workload: ssd
  resources: {VCPU: 1}
  capabilities: {require: ["storage:ssd"]}
  preemptible: false
  expect:
    reason:
      message: >-
        there is room for it, but the policy keeps spare room for the loss of any one host: after the loss of host h1,
        1 instance of 1 VCPU would have no host to restart on, as no other host is in service and meets its conditions;
        only preemptible work may use spare room
- &replicas
  type: boot
  workload: db
  count: 3
  resources: {VCPU: 1}
  groups: [{name: db, policy: anti-affinity}]
  preemptible: false
  expect: {reason: {code: no-capacity}}
- {<<: *replicas, count: 2, expect: {status: placed}}
- {type: update, workload: db, count: 3, expect: {reason: {code: no-capacity}}}
- {type: resize, workload: db, resources: {VCPU: 4}, expect: {status: placed}}
- {type: boot, workload: cache, resources: {VCPU: 4}, near: [h1], expect: {status: placed}}
- {type: sim.expect, hosts: {db: [h1, h2], cache: [h1]}}
- {type: update, workload: cache, preemptible: false, expect: {reason: {code: no-capacity}}}
- {type: resize, workload: db, resources: {VCPU: 2}, expect: {status: placed}}
- {type: resize, workload: cache, resources: {VCPU: 2}, expect: {status: placed}}
- {type: update, workload: cache, preemptible: false, expect: {status: placed}}
- {type: resize, workload: cache, resources: {VCPU: 3}, expect: {reason: {code: no-capacity}}}
