# Its instance is moved, and the idle T4 stays free meanwhile.
- {type: policy.set, policy: {overCapacity: shed}}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}
- type: provider.inventory
  provider: k
  children: [{provider: k/g, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- type: boot
  workload: a
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:a100"]}}]
  near: [h]
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}]
- {type: sim.advance, seconds: 600}
- type: boot
  workload: t4
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:t4"]}}]
  expect: {placements: [{allocations: {"h/gpu-0000:3c:00.0": {GPU_MILLI: 1000}}}]}
- {type: sim.ack}
- {type: sim.expect, hosts: {a: [k]}}
