# A resize in place that comes to nothing costs the boots behind it nothing; one that succeeds keeps its room.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: boot, workload: a, resources: {VCPU: 2}, tenant: one}
- type: sim.batch
  messages:
    - {type: resize, workload: a, resources: {VCPU: 8}, tenant: two, expect: {reason: {code: forbidden}}}
    - {type: boot, workload: b, resources: {VCPU: 4}, expect: {status: placed}}
- {type: release, workload: b}
- type: sim.batch
  messages:
    - {type: resize, workload: a, resources: {VCPU: 8}, tenant: one, expect: {status: placed}}
    - {type: boot, workload: c, resources: {VCPU: 4}, expect: {reason: {code: no-capacity}}}
