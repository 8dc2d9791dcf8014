# For the fleet of `berth up --demo`. Send it with: berth send examples/boot.yaml
- type: boot
  workload: cache
  count: 2
  resources: {VCPU: 2, MEMORY_MB: 4096}
  topology: {zone: b}
  spec: {image: debian-13}

# A dry run answers as the real request would, and changes nothing.
- type: boot
  workload: what-if
  resources: {VCPU: 8, DISK_GB: 1000}
  capabilities: {require: ["storage:ssd"]}
  dryRun: true
