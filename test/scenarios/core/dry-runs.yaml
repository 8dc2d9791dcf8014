# A dry run answers as the real request would, takes and frees nothing, and doesn't use up its id.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- type: sim.batch
  messages:
    - {type: boot, id: r1, workload: a, resources: {VCPU: 2}, dryRun: true, expect: {status: placed, dryRun: true, placements: [{host: h1}]}}
    - {type: boot, workload: b, resources: {VCPU: 2}, dryRun: true, expect: {status: placed, dryRun: true}}
- {type: sim.expect, hosts: {a: [], b: []}}
- {type: boot, id: r1, workload: a, resources: {VCPU: 1}, expect: {status: placed}}
- {type: release, workload: a, dryRun: true, expect: {status: released, dryRun: true}}
- {type: boot, workload: b, resources: {VCPU: 2}, dryRun: true, expect: {status: refused, dryRun: true, reason: {code: no-capacity}}}
- {type: sim.expect, hosts: {a: [h1]}}
