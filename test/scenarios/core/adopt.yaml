# Adoption records what runs, even above capacity, once; it refuses only what can't be true.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: bm1, baremetal: gold}
- {type: workload.adopt, workload: old, placements: [{instance: 3, host: h1, allocations: {h1: {VCPU: 6}}}], expect: {status: applied}}
- {type: workload.adopt, workload: old, placements: [{instance: 3, host: h1, allocations: {h1: {VCPU: 6}}}], expect: {status: applied}}
- {type: workload.adopt, workload: old, placements: [{instance: 0, host: h1, allocations: {h1: {VCPU: 6}}}], expect: {reason: {code: conflict}}}
- {type: boot, workload: new, resources: {VCPU: 1}, expect: {reason: {nearest: [{host: h1, short: {VCPU: 3}}]}}}
- {type: workload.adopt, workload: lost, placements: [{instance: 0, host: h9, allocations: {h9: {VCPU: 1}}}], expect: {reason: {code: unknown-provider}}}
- type: workload.adopt
  workload: twins
  placements:
    - {instance: 0, host: bm1, allocations: {bm1: {CUSTOM_GOLD: 1}}}
    - {instance: 1, host: bm1, allocations: {bm1: {CUSTOM_GOLD: 1}}}
  expect: {reason: {code: conflict}}
- {type: sim.expect, hosts: {old: [h1], lost: [], twins: []}}
- {type: release, workload: old}
- {type: boot, workload: new, resources: {VCPU: 4}, expect: {status: placed}}
