# Within a host, spread takes the emptiest device and pack the fullest.
- type: provider.inventory
  provider: h1
  children: [{provider: gpu0, inventory: {GPU_MILLI: 1000}}, {provider: gpu1, inventory: {GPU_MILLI: 1000}}]
- {type: boot, workload: a, resources: {GPU_MILLI: 200}, expect: {placements: [{allocations: {gpu0: {GPU_MILLI: 200}}}]}}
- {type: boot, workload: b, resources: {GPU_MILLI: 500}, expect: {placements: [{allocations: {gpu1: {GPU_MILLI: 500}}}]}}
- {type: policy.set, policy: {strategy: pack}}
- {type: boot, workload: c, resources: {GPU_MILLI: 300}, expect: {placements: [{allocations: {gpu1: {GPU_MILLI: 300}}}]}}
# A class comes whole from one device, so the 800 and the 200 that are left don't add up.
- {type: boot, workload: d, resources: {GPU_MILLI: 900}, expect: {reason: {nearest: [{short: {GPU_MILLI: 100}}]}}}
