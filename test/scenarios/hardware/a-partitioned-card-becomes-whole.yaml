# The instance of a MIG device blocks the whole card.
- type: provider.inventory
  provider: h
  children:
    - provider: "h/gpu-0000:3b:00.0"
      inventory: {}
      capabilities: ["gpu:model:a100"]
      children:
        - {provider: "h/gpu-0000:3b:00.0/mig-1-0", inventory: {GPU_MIG: 1}}
        - {provider: "h/gpu-0000:3b:00.0/mig-2-0", inventory: {GPU_MIG: 1}}
- {type: boot, workload: a, resources: {GPU_MIG: 1}}
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- {type: boot, workload: whole, resources: {GPU_MILLI: 1000}, expect: {status: refused, reason: {code: no-capacity}}}
- {type: release, workload: a}
- type: boot
  workload: whole
  resources: {GPU_MILLI: 1000}
  expect: {placements: [{allocations: {"h/gpu-0000:3b:00.0": {GPU_MILLI: 1000}}}]}
