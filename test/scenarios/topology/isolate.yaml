# Parts may share a provider unless they are isolated; the units of one part never do.
- {type: provider.inventory, provider: h1, children: [{provider: nic0, inventory: {VF: 8}}]}
- {type: boot, workload: a, parts: [{resources: {VF: 1}}, {resources: {VF: 2}}], expect: {placements: [{allocations: {nic0: {VF: 3}}}]}}
- {type: boot, workload: b, parts: [{resources: {VF: 1}, count: 2}], expect: {reason: {code: no-match}}}
- {type: boot, workload: b, parts: [{resources: {VF: 1}}, {resources: {VF: 2}}], isolate: true, expect: {reason: {code: no-match}}}
- {type: provider.inventory, provider: h1, children: [{provider: nic0, inventory: {VF: 8}}, {provider: nic1, inventory: {VF: 1}}]}
- type: boot
  workload: b
  parts: [{resources: {VF: 1}}, {resources: {VF: 2}}]
  isolate: true
  expect: {placements: [{allocations: {nic0: {VF: 2}, nic1: {VF: 1}}}]}
