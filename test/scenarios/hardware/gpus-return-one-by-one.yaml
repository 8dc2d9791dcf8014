# A lost card waits for one of its model, and keeps its position among those.
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: workload.adopt
  workload: a
  preemptible: true
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 1000}}}]
- {type: provider.inventory, provider: h, children: []}
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:4c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}]
- type: boot
  workload: t4
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:4c:00.0": {GPU_MILLI: 1000}}}]}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:4a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: boot
  workload: b
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:4a:00.0": {GPU_MILLI: 1000}}}]}
- {type: boot, workload: c, resources: {GPU_MILLI: 1}, expect: {status: refused, reason: {code: no-capacity}}}
