# One preferred capability outweighs the strategy, for a host and for a device, and is never required.
- {type: provider.inventory, provider: roomy, inventory: {VCPU: 64}}
- type: provider.inventory
  provider: tight
  inventory: {VCPU: 1}
  capabilities: ["hw:cpu:avx2"]
  children:
    - {provider: big, inventory: {GPU: 8}}
    - {provider: fast, inventory: {GPU: 1}, capabilities: ["gpu:fast"]}
- {type: boot, workload: a, count: 2, resources: {VCPU: 1}, capabilities: {prefer: ["hw:*"]}, expect: {placements: [{host: tight}, {host: roomy}]}}
- type: boot
  workload: b
  count: 2
  parts: [{resources: {GPU: 1}, capabilities: {prefer: ["gpu:fast"]}}]
  expect: {placements: [{allocations: {fast: {GPU: 1}}}, {allocations: {big: {GPU: 1}}}]}
