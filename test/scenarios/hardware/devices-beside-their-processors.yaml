# The device decides the node: by its capabilities, when it is drained, and when the instance is resized.
- type: provider.inventory
  provider: h
  children:
    - provider: h/numa0
      inventory: {VCPU: 8, MEMORY_MB: 8000, HUGEPAGES_1G: 4}
      capabilities: ["hw:numa:node"]
      children: [{provider: h/gpu0, inventory: {GPU: 1}}]
    - provider: h/numa1
      inventory: {VCPU: 8, MEMORY_MB: 8000, HUGEPAGES_1G: 4}
      capabilities: ["hw:numa:node"]
      children: [{provider: h/gpu1, inventory: {GPU: 1}, capabilities: ["gpu:fast"]}]
- type: boot
  workload: a
  resources: {VCPU: 2, MEMORY_MB: 1000, HUGEPAGES_1G: 1}
  parts: [{resources: {GPU: 1}, capabilities: {prefer: ["gpu:fast"]}}]
  expect: {placements: [{allocations: {h/numa1: {VCPU: 2, MEMORY_MB: 1000, HUGEPAGES_1G: 1}, h/gpu1: {GPU: 1}}}]}
- type: resize
  workload: a
  resources: {VCPU: 8, MEMORY_MB: 1000}
  expect: {placements: [{allocations: {h/numa1: {VCPU: 8, MEMORY_MB: 1000}, h/gpu1: {GPU: 1}}}]}
- {type: provider.set, provider: h/gpu1, status: draining}
- {type: instance.started, provider: h, workload: a, instance: 0}
- type: resize
  workload: a
  resources: {VCPU: 8, MEMORY_MB: 1000}
  expect: {placements: [{allocations: {h/numa0: {VCPU: 8, MEMORY_MB: 1000}, h/gpu0: {GPU: 1}}}]}
- {type: provider.set, provider: h/gpu1, status: enabled}
