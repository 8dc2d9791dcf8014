# A request that draws only on a pool doesn't slip onto a bare-metal node that the pool serves.
- {type: provider.inventory, provider: bm1, baremetal: gold}
- {type: provider.inventory, provider: ceph, shared: true, inventory: {DISK_GB: 100}}
- {type: aggregate.set, aggregate: storage, providers: [bm1, ceph]}
- {type: boot, workload: owner, resources: {CUSTOM_GOLD: 1, DISK_GB: 10}, expect: {status: placed}}
- {type: boot, workload: guest, resources: {DISK_GB: 1}, expect: {status: refused}}
