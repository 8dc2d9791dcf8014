# The plain host is full. The rest shares one GPU host, although the strategy is `spread`, and leaves the other whole.
- {type: provider.inventory, provider: plain, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: g1, inventory: {VCPU: 64, VGPU: 8}}
- {type: provider.inventory, provider: g2, inventory: {VCPU: 64, VGPU: 8}}
- {type: boot, workload: web, resources: {VCPU: 4}, count: 4}
- {type: sim.expect, hosts: {web: [g1, g1, g1, plain]}}
- {type: boot, workload: train, resources: {VCPU: 64, VGPU: 8}, expect: {placements: [{host: g2}]}}
