# A GPU in use counts against the one that appeared in its place, through further renames and back.
- {type: policy.set, policy: {overCapacity: shed, strategy: pack}}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/a, inventory: {GPU_MILLI: 1000}}
    - {provider: h/b, inventory: {GPU_MILLI: 1000}}
    - {provider: h/c, inventory: {GPU_MILLI: 1000}}
- {type: workload.adopt, workload: whole, preemptible: true, placements: [{instance: 0, host: h, allocations: {h/b: {GPU_MILLI: 1000}}}]}
- {type: workload.adopt, workload: part, preemptible: true, placements: [{instance: 0, host: h, allocations: {h/c: {GPU_MILLI: 300}}}]}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/a, inventory: {GPU_MILLI: 1000}}
    - {provider: h/d, inventory: {GPU_MILLI: 1000}}
    - {provider: h/e, inventory: {GPU_MILLI: 1000}}
- {type: boot, workload: x, count: 2, resources: {GPU_MILLI: 1000}, expect: {status: refused}}
- {type: boot, workload: x, resources: {GPU_MILLI: 1000}, dryRun: true, expect: {placements: [{allocations: {h/a: {GPU_MILLI: 1000}}}]}}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/f, inventory: {GPU_MILLI: 1000}}
    - {provider: h/g, inventory: {GPU_MILLI: 1000}}
    - {provider: h/i, inventory: {GPU_MILLI: 1000}}
- {type: boot, workload: x, resources: {GPU_MILLI: 700}, expect: {placements: [{allocations: {h/i: {GPU_MILLI: 700}}}]}}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/a, inventory: {GPU_MILLI: 1000}}
    - {provider: h/b, inventory: {GPU_MILLI: 1000}}
    - {provider: h/c, inventory: {GPU_MILLI: 1000}}
- {type: boot, workload: y, resources: {GPU_MILLI: 1000}, expect: {placements: [{allocations: {h/a: {GPU_MILLI: 1000}}}]}}
- type: boot
  workload: z
  resources: {GPU_MILLI: 1}
  expect: {status: refused}
- {type: sim.expect, hosts: {whole: [h], part: [h], x: [h]}}
- {type: release, workload: whole}
- {type: boot, workload: z, resources: {GPU_MILLI: 1000}, expect: {placements: [{allocations: {h/b: {GPU_MILLI: 1000}}}]}}
