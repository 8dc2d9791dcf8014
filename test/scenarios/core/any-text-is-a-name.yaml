# Names that mean something to JavaScript or to a path are ordinary names.
- {type: provider.inventory, provider: __proto__, inventory: {constructor: 2}, topology: {__proto__: a/b}}
- {type: aggregate.set, aggregate: __proto__, providers: [__proto__], metadata: {__proto__: x}, expect: {status: applied}}
- type: boot
  workload: __proto__
  tenant: größe
  resources: {constructor: 2}
  topology: {__proto__: a/b}
  aggregates: {require: [__proto__]}
  groups: [{name: toString, policy: affinity, level: __proto__}]
  expect: {placements: [{host: __proto__, allocations: {__proto__: {CONSTRUCTOR: 2}}}]}
- {type: boot, workload: a/b, resources: {constructor: 1}, expect: {reason: {nearest: [{host: __proto__, short: {CONSTRUCTOR: 1}}]}}}
- {type: sim.expect, hosts: {__proto__: [__proto__], a/b: []}}
