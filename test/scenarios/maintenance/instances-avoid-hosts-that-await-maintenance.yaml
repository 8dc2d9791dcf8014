- {type: provider.inventory, provider: done, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: next, inventory: {VCPU: 64}}
- {type: provider.set, provider: next, maintenance: {run: patch, step: pending}}
- {type: boot, workload: first, resources: {VCPU: 3}, expect: {placements: [{host: done}]}}
- {type: boot, workload: large, resources: {VCPU: 2}, expect: {placements: [{host: next}]}}
# An abandoned run is forgotten after a day.
- {type: sim.advance, seconds: 86400}
- {type: boot, workload: later, resources: {VCPU: 1}, expect: {placements: [{host: next}]}}
