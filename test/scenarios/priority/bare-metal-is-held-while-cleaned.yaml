# A boot that evicts from a bare-metal node waits for the cleaning, evicts nothing else, and gets that node.
- {type: provider.inventory, provider: bm1, baremetal: gold, needsCleaning: true}
- {type: provider.inventory, provider: bm2, baremetal: gold, needsCleaning: true}
- {type: boot, workload: low, count: 2, resources: {CUSTOM_GOLD: 1}}
- {type: boot, workload: high, resources: {CUSTOM_GOLD: 1}, priority: 5, expect: {status: waiting, evicts: [{workload: low, host: bm2}]}}
- {type: sim.advance, seconds: 10000}
- {type: sim.expect, hosts: {low: [bm1], high: []}}
- {type: provider.cleaned, provider: bm2}
- {type: sim.expect, hosts: {low: [bm1], high: [bm2]}}
