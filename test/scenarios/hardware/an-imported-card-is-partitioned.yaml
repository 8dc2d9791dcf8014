# A virtual function in use blocks every MIG device of the card on its bus.
- {type: provider.inventory, provider: h, children: [{provider: h_pci_0000_3b_00_4, inventory: {VGPU: 1}}]}
- type: workload.adopt
  workload: vm
  placements: [{instance: 0, host: h, allocations: {h_pci_0000_3b_00_4: {VGPU: 1}}}]
- type: provider.inventory
  provider: h
  children:
    - provider: "h/gpu-0000:3b:00.0"
      inventory: {}
      capabilities: ["gpu:model:a100"]
      children:
        - {provider: "h/gpu-0000:3b:00.0/mig-1-0", inventory: {GPU_MIG: 1}}
        - {provider: "h/gpu-0000:3b:00.0/mig-2-0", inventory: {GPU_MIG: 1}}
- type: boot
  workload: slices
  resources: {GPU_MIG: 1}
  count: 2
  expect: {status: refused, reason: {code: no-capacity}}
- {type: boot, workload: slice, resources: {GPU_MIG: 1}, expect: {status: refused, reason: {code: no-capacity}}}
