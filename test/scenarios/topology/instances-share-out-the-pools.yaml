# Both instances fit only if they split their volumes between the host and the pool in different ways.
- {type: provider.inventory, provider: h1, inventory: {DISK_GB: 50}}
- {type: provider.inventory, provider: ceph, shared: true, inventory: {DISK_GB: 30}}
- {type: aggregate.set, aggregate: storage, providers: [h1, ceph]}
- {type: policy.set, policy: {strategy: pack}}
- {type: boot, workload: a, count: 2, resources: {DISK_GB: 15}, parts: [{resources: {DISK_GB: 25}}], dryRun: true, expect: {status: placed}}
- {type: provider.inventory, provider: h1, inventory: {DISK_GB: 55}}
- {type: provider.inventory, provider: ceph, shared: true, inventory: {DISK_GB: 25}}
- {type: policy.set, policy: {strategy: spread}}
- {type: boot, workload: a, count: 2, resources: {DISK_GB: 15}, parts: [{resources: {DISK_GB: 25}}], expect: {status: placed}}
