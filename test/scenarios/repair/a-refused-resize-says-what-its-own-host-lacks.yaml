# A refused resize says what is lacking in place and why it can't move. It is `no-match` only if its own host, too, could never take it.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: v, resources: {VCPU: 2}}
- {type: boot, workload: o, resources: {VCPU: 2}}
- type: resize
  workload: v
  resources: {VCPU: 3}
  expect:
    reason:
      code: no-capacity
      message: "it can't be resized in place, as h1 lacks 1 VCPU; nor can it move: no host is other than h1, where it is now"
- {type: resize, workload: v, resources: {VCPU: 5}, expect: {reason: {code: no-match}}}
- {type: provider.set, provider: h1, status: disabled}
- type: resize
  workload: v
  resources: {VCPU: 3}
  expect:
    reason:
      code: no-match
      message: "it can't be resized in place, as h1 is disabled; nor can it move: no host is other than h1, where it is now"
