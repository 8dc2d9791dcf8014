# The tightest fit for 200 is `small`, but that would leave 300 there, and what is asked for is 500.
- {type: policy.set, policy: {strategy: dense}}
- type: provider.inventory
  provider: h1
  children:
    - {provider: h1/small, inventory: {GPU_MILLI: 500}}
    - {provider: h1/large, inventory: {GPU_MILLI: 700}}
- {type: provider.inventory, provider: h2, inventory: {GPU_MILLI: 500}}
- {type: boot, workload: first, parts: [{resources: {GPU_MILLI: 500}}], hosts: {only: [h2]}, expect: {status: placed}}
- {type: boot, workload: odd, parts: [{resources: {GPU_MILLI: 200}}], expect: {placements: [{allocations: {h1/large: {GPU_MILLI: 200}}}]}}
- {type: boot, workload: more, count: 2, parts: [{resources: {GPU_MILLI: 500}}], expect: {status: placed}}
