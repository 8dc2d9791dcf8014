# A report from a clock that was ahead blocks no true report, and lets no stale one in.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 64}, at: "2026-01-01T02:00:00Z"}
- {type: sim.advance, seconds: 60}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, at: "2026-01-01T00:01:00Z"}
- {type: boot, workload: p, resources: {VCPU: 8}, dryRun: true, expect: {status: refused}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, at: "2036-01-01T00:00:00Z"}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}, at: "2026-01-01T00:00:30Z"}
- {type: boot, workload: p, resources: {VCPU: 8}, dryRun: true, expect: {status: placed}}
