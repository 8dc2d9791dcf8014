- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- type: batch
  id: b1
  boots: [{workload: a, resources: {VCPU: 3}}, {workload: b, resources: {VCPU: 3}}]
- {type: release, workload: a}
- type: batch
  id: b1
  boots:
    - {workload: a, resources: {VCPU: 3}, expect: {status: released, repeat: true}}
    - {workload: b, resources: {VCPU: 3}, expect: {status: refused, repeat: true}}
  expect: {status: applied, repeat: true}
- type: batch
  id: b1
  boots: [{workload: c, resources: {VCPU: 1}}]
  expect: {status: refused, reason: {code: conflict}}
- {type: sim.expect, hosts: {a: [], b: [], c: []}}
- {type: boot, workload: all, resources: {VCPU: 4}, expect: {status: placed}}
