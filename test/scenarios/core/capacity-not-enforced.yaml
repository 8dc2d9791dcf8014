# With `limitCapacity: false` amounts are still recorded, and a host must still have the class.
- {type: policy.set, policy: {limitCapacity: false}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: boot, workload: a, resources: {VCPU: 5}, expect: {status: placed}}
- {type: boot, workload: b, resources: {GPU: 1}, expect: {reason: {code: no-match}}}
- {type: policy.set, policy: {limitCapacity: null}}
- {type: boot, workload: c, resources: {VCPU: 1}, expect: {reason: {nearest: [{host: h1, short: {VCPU: 4}}]}}}
