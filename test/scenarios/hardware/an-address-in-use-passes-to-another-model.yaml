# Each instance follows its card, nothing is shed, and the reused name is blocked while it is ambiguous.
- {type: policy.set, policy: {overCapacity: shed}}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: workload.adopt
  workload: a
  preemptible: true
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 1000}}}]
- type: workload.adopt
  workload: t
  preemptible: true
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 300}}}]
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3d:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- {type: sim.advance, seconds: 600}
- {type: sim.expect, hosts: {a: [h], t: [h]}}
- type: boot
  workload: x
  parts: [{name: g, resources: {GPU_MILLI: 701}, capabilities: {require: ["gpu:model:t4"]}}]
  expect: {status: refused, reason: {code: no-capacity}}
- {type: release, workload: a}
- type: boot
  workload: x
  parts: [{name: g, resources: {GPU_MILLI: 1}, capabilities: {require: ["gpu:model:a100"]}}]
  expect: {status: refused, reason: {code: no-capacity}}
- type: resize
  workload: t
  resources: {GPU_MILLI: 400}
  expect: {placements: [{allocations: {"h/gpu-0000:3d:00.0": {GPU_MILLI: 400}}}]}
- type: boot
  workload: x
  parts: [{name: g, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
  expect: {placements: [{allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 1000}}}]}
- type: boot
  workload: z
  parts: [{name: g, resources: {GPU_MILLI: 600}, capabilities: {require: ["gpu:model:t4"]}}]
  expect: {placements: [{allocations: {"h/gpu-0000:3d:00.0": {GPU_MILLI: 600}}}]}
