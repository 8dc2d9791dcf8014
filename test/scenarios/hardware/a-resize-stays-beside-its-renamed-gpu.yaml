# The processors leave the node of the renamed GPU only while it has no room for them.
- type: provider.inventory
  provider: h
  children:
    - provider: h/numa0
      inventory: {VCPU: 16, MEMORY_MB: 64000}
      capabilities: ["hw:numa:node"]
      children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
    - provider: h/numa1
      inventory: {VCPU: 16, MEMORY_MB: 64000}
      capabilities: ["hw:numa:node"]
      children: [{provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}]
- type: boot
  workload: a
  resources: {VCPU: 4, MEMORY_MB: 1000}
  parts: [{name: g, count: 1, resources: {GPU_MILLI: 1000}, capabilities: {require: ["gpu:model:t4"]}}]
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children:
    - provider: h/numa0
      inventory: {VCPU: 16, MEMORY_MB: 64000}
      capabilities: ["hw:numa:node"]
      children: [{provider: "h/gpu-0000:3d:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
    - provider: h/numa1
      inventory: {VCPU: 16, MEMORY_MB: 64000}
      capabilities: ["hw:numa:node"]
      children: [{provider: "h/gpu-0000:3e:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:t4"]}]
- type: boot
  workload: fill
  resources: {VCPU: 10, MEMORY_MB: 1000}
  parts: [{name: n, capabilities: {require: ["gpu:model:t4"]}}]
- type: resize
  workload: a
  resources: {VCPU: 8, MEMORY_MB: 1000}
  expect: {placements: [{allocations: {h/numa0: {VCPU: 8}}}]}
- {type: release, workload: fill}
- type: resize
  workload: a
  resources: {VCPU: 9, MEMORY_MB: 1000}
  expect: {placements: [{allocations: {h/numa1: {VCPU: 9}}}]}
