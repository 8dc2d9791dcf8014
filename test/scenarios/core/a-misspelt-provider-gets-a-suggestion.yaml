- {type: provider.inventory, provider: alpha, inventory: {VCPU: 4}}
- type: boot
  workload: a
  resources: {VCPU: 1}
  near: [alhpa]
  wait: true
  expect: {status: refused, reason: {message: "near: no provider is named alhpa (did you mean alpha?)"}}
- {type: boot, workload: a, resources: {VCPU: 1}}
- {type: move, workload: a, to: alhpa, expect: {reason: {message: "to: no host is named alhpa (did you mean alpha?)"}}}
- {type: move, workload: b, to: alhpa, expect: {reason: {code: unknown-workload}}}
