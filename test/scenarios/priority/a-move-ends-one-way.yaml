# A move is confirmed, fails or times out, once. Its disk in the pool is counted once.
- { type: policy.set, policy: { moveTimeoutSeconds: 60 } }
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 4 } }
- { type: provider.inventory, provider: pool, shared: true, inventory: { DISK_GB: 100 } }
- { type: aggregate.set, aggregate: all, providers: [h1, h2, pool] }
- { type: boot, workload: a, resources: { VCPU: 4, DISK_GB: 90 } }
- { type: sim.ack }
- { type: move, workload: a, to: h9, expect: { reason: { code: unknown-provider } } }
- { type: move, workload: b, expect: { reason: { code: unknown-workload } } }
- {
    type: move,
    workload: a,
    to: h2,
    expect: { status: moving, moves: [{ claim: c2, allocations: { pool: { DISK_GB: 90 } } }] },
  }
- { type: move, workload: a, expect: { reason: { code: conflict } } }
- { type: boot, workload: b, resources: { DISK_GB: 10 }, dryRun: true, expect: { status: placed } }
- { type: sim.advance, seconds: 61 }
- { type: move, workload: a, expect: { moves: [{ claim: c3 }] } }
- { type: instance.started, provider: h2, workload: a, instance: 0, claim: c2 }
- { type: sim.expect, hosts: { a: [h1] } }
- { type: instance.started, provider: h2, workload: a, instance: 0, claim: c3 }
- { type: instance.finished, provider: h1, workload: a, instance: 0, claim: c1 }
- { type: sim.expect, hosts: { a: [h2] } }
- { type: boot, workload: b, resources: { VCPU: 4, DISK_GB: 10 }, expect: { placements: [{ host: h1 }] } }
