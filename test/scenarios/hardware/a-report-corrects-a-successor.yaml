# Berth pairs the card with the first new one, until a report says otherwise.
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- type: workload.adopt
  workload: a
  preemptible: true
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 1000}}}]
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:4a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: boot
  workload: b
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:4b:00.0": {GPU_MILLI: 1000}}}]}
  dryRun: true
- type: provider.inventory
  provider: h
  formerProviders:
    - {provider: "h/gpu-0000:3b:00.0", classes: [GPU_MILLI], capabilities: [], successors: ["h/gpu-0000:4b:00.0"]}
    - {provider: "h/gpu-0000:3b:00.0", classes: [GPU_MILLI], capabilities: [], successors: ["h/gpu-0000:4b:00.0"]}
  children:
    - {provider: "h/gpu-0000:4a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
  expect: {status: invalid}
- type: provider.inventory
  provider: h
  formerProviders:
    - {provider: "h/gpu-0000:3b:00.0", classes: [GPU_MILLI], capabilities: [], successors: ["h/gpu-0000:4b:00.0"]}
  children:
    - {provider: "h/gpu-0000:4a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:4a:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:4b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- type: boot
  workload: b
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:4a:00.0": {GPU_MILLI: 1000}}}]}
