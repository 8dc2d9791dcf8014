# Nothing says which card is in use, so both are blocked. The processors are not.
- {type: policy.set, policy: {overCapacity: shed}}
- {type: provider.inventory, provider: h, inventory: {VGPU: 1}}
- {type: workload.adopt, workload: vm, placements: [{instance: 0, host: h, allocations: {h: {VGPU: 1}}}]}
- type: provider.inventory
  provider: h
  inventory: {VCPU: 4}
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- {type: boot, workload: w, resources: {GPU_MILLI: 1000}, expect: {status: refused, reason: {code: no-capacity}}}
- {type: boot, workload: cpu, resources: {VCPU: 4}, expect: {status: placed}}
- {type: sim.expect, hosts: {vm: [h]}}
- {type: release, workload: vm}
- {type: boot, workload: w, resources: {GPU_MILLI: 1000}, expect: {status: placed}}
