# Growth goes to the successor, not to the first GPU with room.
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: workload.adopt
  workload: a
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 300}}}]
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3e:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: resize
  workload: a
  resources: {GPU_MILLI: 200}
  expect: {placements: [{allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 200}}}]}
- type: resize
  workload: a
  resources: {GPU_MILLI: 400}
  expect: {placements: [{allocations: {"h/gpu-0000:3e:00.0": {GPU_MILLI: 400}}}]}
- type: boot
  workload: w
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 1000}}}]}
