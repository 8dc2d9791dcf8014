# Both cards are renamed, and the instance grows on the T4 that it runs on.
- type: provider.inventory
  provider: h
  inventory: {VCPU: 8}
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: workload.adopt
  workload: a
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 300}, h: {VCPU: 1}}}]
- type: provider.inventory
  provider: h
  inventory: {VCPU: 8}
  children:
    - {provider: "h/gpu-0000:3d:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3e:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: resize
  workload: a
  resources: {VCPU: 1, GPU_MILLI: 500}
  expect: {placements: [{allocations: {"h/gpu-0000:3e:00.0": {GPU_MILLI: 500}}}]}
- type: boot
  workload: t4
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:t4"]}}]
  expect: {status: refused, reason: {code: no-capacity}}
