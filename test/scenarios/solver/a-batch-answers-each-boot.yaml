- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- type: batch
  id: b1
  tenant: acme
  boots:
    - {type: boot, workload: low, resources: {VCPU: 3}, expect: {id: b1/0, status: refused}}
    - {type: boot, id: own, workload: high, resources: {VCPU: 3}, priority: 1, expect: {id: own, status: placed}}
    - {workload: patient, resources: {VCPU: 2}, wait: true, expect: {status: waiting}}
    - {workload: broken, resources: {VCPU: -1}, expect: {status: invalid}}
    - {type: release, workload: high, expect: {status: invalid, reason: {message: "type: a batch holds only boots"}}}
    - {workload: foreign, tenant: other, resources: {VCPU: 1}, expect: {status: invalid}}
    - 7
  expect: {id: b1, status: applied}
- {type: release, workload: high, tenant: other, expect: {reason: {code: forbidden}}}
- {type: release, workload: high, tenant: acme}
- {type: sim.expect, hosts: {low: [], high: [], patient: [h1]}}
- {type: batch, boots: [], expect: {status: applied}}
- {type: batch, expect: {status: invalid}}
