# export.test.ts rebuilds this cell, whose successors follow only from its earlier reports.
- {type: provider.inventory, provider: h, children: [{provider: h_pci_0000_3b_00_0, inventory: {VGPU: 4}}]}
- type: workload.adopt
  workload: vm
  placements: [{instance: 0, host: h, allocations: {h_pci_0000_3b_00_0: {VGPU: 1}}}]
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- type: provider.inventory
  provider: k
  children:
    - {provider: k/a, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
    - {provider: k/b, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: boot
  workload: a
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
- type: provider.inventory
  provider: k
  children:
    - {provider: k/c, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
    - {provider: k/d, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: boot
  workload: w
  resources: {GPU_MILLI: 1000}
  dryRun: true
  hosts: {only: [h]}
  expect: {status: refused, reason: {code: no-capacity}}
- type: boot
  workload: w2
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
  dryRun: true
  hosts: {only: [k]}
  expect: {status: refused, reason: {code: no-capacity}}
