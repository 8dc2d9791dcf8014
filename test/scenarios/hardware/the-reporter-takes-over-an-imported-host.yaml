# Placement knows the card by another name and class, but at the same PCI address.
- {type: policy.set, policy: {solver: milp}}
- type: provider.inventory
  provider: h
  inventory: {VCPU: 24}
  children: [{provider: h_pci_0000_84_00_4, inventory: {VGPU: 1}}]
- type: workload.adopt
  workload: vm
  placements: [{instance: 0, host: h, allocations: {h: {VCPU: 16}, h_pci_0000_84_00_4: {VGPU: 1}}}]
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 12}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 12}, capabilities: ["hw:numa:node"]}
    - {provider: "h/gpu-0000:04:00.0", inventory: {GPU_MILLI: 1000}}
    - {provider: "h/gpu-0000:84:00.0", inventory: {GPU_MILLI: 1000}}
- type: sim.batch
  messages:
    - {type: boot, workload: a, resources: {VCPU: 4}, expect: {status: placed}}
    - {type: boot, workload: b, resources: {VCPU: 4}, expect: {status: placed}}
    - {type: boot, workload: c, resources: {VCPU: 4}, expect: {status: refused}}
- {type: boot, workload: d, resources: {GPU_MILLI: 1000}, expect: {placements: [{allocations: {"h/gpu-0000:04:00.0": {GPU_MILLI: 1000}}}]}}
- {type: boot, workload: e, resources: {GPU_MILLI: 1000}, expect: {status: refused}}
- {type: release, workload: vm}
- {type: boot, workload: e, resources: {VCPU: 16, GPU_MILLI: 1000}, expect: {status: placed}}
