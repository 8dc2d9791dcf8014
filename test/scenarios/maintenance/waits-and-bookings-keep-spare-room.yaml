- {type: policy.set, policy: {spare: {count: 2}}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 4}}
- {type: boot, workload: a, resources: {VCPU: 4}, preemptible: false, expect: {status: placed}}
- &booking
  type: boot
  workload: demo
  resources: {VCPU: 4}
  startAt: "2026-01-02T00:00:00Z"
  durationSeconds: 3600
  expect: {status: booked}
- {<<: *booking, workload: second, expect: {reason: {code: no-capacity}}}
- {type: boot, workload: b, resources: {VCPU: 4}, preemptible: false, wait: true, expect: {status: waiting}}
# It reserves none of the free room, which it may not have.
- {type: sim.advance, seconds: 1000}
- {type: boot, workload: batch, count: 3, resources: {VCPU: 4}, expect: {status: placed}}
- {type: release, workload: batch}
- {type: sim.expect, hosts: {b: []}}
- {type: release, workload: demo}
- {type: sim.expect, hosts: {a: [h1], b: [h2]}}
- {type: provider.set, providers: [h1, h2], status: fenced}
- {type: sim.expect, hosts: {a: [h3], b: [h4]}}
