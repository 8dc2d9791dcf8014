# The plan for the two restarts leaves out `last`, whose room is reserved for `big`. Then `big` goes elsewhere.
- {type: policy.set, policy: {preemption: false, reserveAfterSeconds: 10}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: provider.set, provider: h1, status: disabled}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: boot, workload: half, resources: {VCPU: 2}}
- {type: boot, workload: big, resources: {VCPU: 4}, wait: true, expect: {status: waiting}}
- {type: sim.advance, seconds: 11}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 3}}
- {type: boot, workload: first, priority: 1, resources: {VCPU: 1}, hosts: {except: [h2]}}
- {type: boot, workload: last, priority: -1, resources: {VCPU: 2}, hosts: {except: [h1]}}
- type: sim.batch
  messages:
    - {type: provider.set, provider: h3, status: fenced}
    - {type: provider.set, provider: h1, status: enabled}
- {type: sim.expect, hosts: {first: [h1], big: [h1], last: [h2]}}
