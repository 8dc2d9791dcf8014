- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- &boot
  type: boot
  workload: a
  resources: {VCPU: 1}
  spec: {volume: 9007199254740993, keys: [-18446744073709551615]}
  hints: {seed: 9007199254740993}
  expect: {status: placed, spec: {volume: 9007199254740993, keys: [-18446744073709551615]}}
- *boot
- {<<: *boot, hints: {seed: 9007199254740992}, expect: {reason: {code: conflict}}}
- type: batch
  boots: [{workload: b, resources: {VCPU: 1}, spec: 9007199254740993, expect: {spec: 9007199254740993}}]
