# No other card can be the old one, so it is the same card.
- {type: policy.set, policy: {overCapacity: shed}}
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a10"]}]
- type: workload.adopt
  workload: a
  preemptible: true
  placements: [{instance: 0, host: h, allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 300}}}]
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- type: boot
  workload: b
  resources: {GPU_MILLI: 700}
  expect: {placements: [{allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 700}}}]}
- {type: sim.expect, hosts: {a: [h]}}
