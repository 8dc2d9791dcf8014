# A refused resize in place takes no capacity from the boots after it. One that succeeds keeps its capacity.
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
