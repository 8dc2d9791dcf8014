- {type: policy.set, policy: {solver: milp, solverBudgetMs: 30000}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 10}}
- {type: boot, workload: old, resources: {VCPU: 4}}
- {type: boot, workload: scavenger, resources: {VCPU: 2}, priority: -1}
# The plan counts on the release. One boot at priority 5 beats two at 0, two at 0 beat one, and what is left over evicts.
- type: sim.batch
  messages:
    - {type: boot, workload: wide, resources: {VCPU: 4}, expect: {status: refused}}
    - {type: boot, workload: slim-1, resources: {VCPU: 2}, expect: {status: placed}}
    - {type: boot, workload: slim-2, resources: {VCPU: 2}, expect: {status: placed}}
    - {type: boot, workload: slim-3, resources: {VCPU: 2}, expect: {status: placed, evicts: [{workload: scavenger}]}}
    - {type: release, workload: old}
    - {type: boot, workload: urgent, resources: {VCPU: 4}, priority: 5, expect: {status: placed}}
- {type: sim.expect, hosts: {urgent: [h1], wide: [], scavenger: []}}
