# An aggregate's zone overrides the reported one, and a second zone for a host is refused whole.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, topology: {zone: east}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}, topology: {zone: east}}
- {type: aggregate.set, aggregate: west, providers: [h2], metadata: {availability_zone: west}}
- {type: aggregate.set, aggregate: north, providers: [h1, h2], metadata: {availability_zone: north}, expect: {status: refused, reason: {code: conflict}}}
- {type: aggregate.set, aggregate: also-west, providers: [h2], metadata: {availability_zone: west}, expect: {status: applied}}
- {type: aggregate.set, aggregate: also-west, metadata: {availability_zone: south}, expect: {reason: {code: conflict}}}
- {type: boot, workload: w, count: 2, resources: {VCPU: 1}, topology: {zone: west}}
- {type: boot, workload: e, count: 2, resources: {VCPU: 1}, topology: {zone: east}}
- {type: sim.expect, hosts: {w: [h2, h2], e: [h1, h1]}}
