- {type: policy.set, policy: {strategy: pack}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 10}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 10}}
- type: batch
  dryRun: true
  boots:
    - {workload: a, resources: {VCPU: 5}, expect: {status: placed, dryRun: true}}
    - {workload: b, resources: {VCPU: 4}}
    - {workload: c, resources: {VCPU: 3}}
    - {workload: d, resources: {VCPU: 3}}
    - {workload: e, resources: {VCPU: 3}}
    - {workload: f, resources: {VCPU: 2}, expect: {status: refused, dryRun: true}}
  expect: {status: applied, dryRun: true}
- {type: policy.set, policy: {solver: milp, solverBudgetMs: 30000}}
# A real boot that arrives with it never sees the room as taken.
- type: sim.batch
  messages:
    - type: batch
      dryRun: true
      boots:
        - {workload: a, resources: {VCPU: 5}, expect: {status: placed}}
        - {workload: b, resources: {VCPU: 4}, expect: {status: placed}}
        - {workload: c, resources: {VCPU: 3}, expect: {status: placed}}
        - {workload: d, resources: {VCPU: 3}, expect: {status: placed}}
        - {workload: e, resources: {VCPU: 3}, expect: {status: placed}}
        - {workload: f, resources: {VCPU: 2}, expect: {status: placed}}
    - {type: boot, workload: real, count: 2, resources: {VCPU: 10}, expect: {status: placed}}
- {type: sim.expect, hosts: {a: [], f: [], real: [h1, h2]}}
