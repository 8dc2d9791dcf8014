# A member of a low priority does not overtake a higher request by way of its group.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- type: sim.batch
  messages:
    - {type: boot, workload: hi, priority: 10, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}]}
    - {type: boot, workload: mid, priority: 5, resources: {VCPU: 3}, expect: {status: placed}}
    - {type: boot, workload: lo, priority: 0, preemptible: false, resources: {VCPU: 3}, groups: [{name: g, policy: affinity}]}
