# `pack` would give `web` the last cores of `accelerated`, and leave three devices that nothing can use.
- {type: policy.set, policy: {strategy: dense}}
- {type: provider.inventory, provider: accelerated, inventory: {VCPU: 16, FPGA: 4}}
- {type: provider.inventory, provider: plain, inventory: {VCPU: 64}}
- {type: boot, workload: first, resources: {VCPU: 4, FPGA: 1}, expect: {status: placed}}
- {type: boot, workload: web, resources: {VCPU: 12}, expect: {placements: [{host: plain}]}}
- {type: boot, workload: more, count: 3, resources: {VCPU: 4, FPGA: 1}, expect: {status: placed}}
