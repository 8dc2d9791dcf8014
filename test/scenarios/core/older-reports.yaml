# An older report never replaces a newer one, whatever its time zone.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, at: "2026-01-01T12:00:00Z"}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}, at: "2026-01-01T13:00:00+02:00"}
- {type: boot, workload: a, resources: {VCPU: 4}, expect: {status: placed}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, at: "2026-01-01T12:00:01Z"}
- {type: boot, workload: b, resources: {VCPU: 4}, expect: {reason: {code: no-capacity}}}
