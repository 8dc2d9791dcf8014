# Two small requests that fit on any fleet. Send them with: berth send examples/boot.yaml
- type: boot
  workload: cache
  count: 2
  resources: {MEMORY_MB: 256}
  groups: [{name: cache, policy: anti-affinity, soft: true}]
  spec: {image: debian-13}

# A dry run gets the result that the real request would get, but changes nothing.
- type: boot
  workload: what-if
  resources: {DISK_GB: 1}
  capabilities: {prefer: ["storage:ssd"]}
  dryRun: true
