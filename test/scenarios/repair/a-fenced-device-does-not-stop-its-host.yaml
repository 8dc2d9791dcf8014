# The host may still run the instance, so the restart on the same pool share waits for the stop.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, children: [{provider: h1/gpu, inventory: {VGPU: 1}}]}
- {type: provider.inventory, provider: pool, shared: true, inventory: {DISK_GB: 100}}
- {type: aggregate.set, aggregate: storage, providers: [h1, h2, pool]}
- {type: boot, workload: train, resources: {VCPU: 1, VGPU: 1, DISK_GB: 50}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4, VGPU: 1}}
- {type: provider.set, provider: h1/gpu, status: fenced}
- {type: update, workload: train, expect: {placements: [{host: h2, startsAfter: [c1]}]}}
