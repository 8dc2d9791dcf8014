# The A100 now has the name that the idle T4 had.
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: boot
  workload: a
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3d:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: boot
  workload: second-a100
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
  expect: {status: refused, reason: {code: no-capacity}}
- type: boot
  workload: t4
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:t4"]}}]
  expect: {placements: [{allocations: {"h/gpu-0000:3d:00.0": {GPU_MILLI: 1000}}}]}
