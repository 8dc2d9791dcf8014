const KB = 1024;
const MB = 1024 * KB;

/** A message that exceeds any of these is answered `invalid`, with the code `too-large`. */
export const LIMITS = {
  messageBytes: MB,
  /** `spec` and `hints` together. */
  payloadBytes: 64 * KB,
  /** The policy, or one aggregate's metadata, after merging. */
  settingsBytes: 64 * KB,
  /** Levels of JSON nesting in a message. */
  nesting: 100,
  count: 1000,
  /** The boots of one batch, and the moves of one rebalance. */
  boots: 1000,
  moves: 1000,
  /** The providers of one `provider.set`. */
  providers: 10_000,
  /** The messages of one `fleet.apply`. */
  fleetParts: 64,
  parts: 64,
  groups: 16,
  /** For one instance: the classes in `resources`, and the `count` of every part. */
  units: 1024,
  /** Entries in `near`, and in all `prefer` lists together. */
  preferences: 64,
  /** Capabilities and aggregates in all of a definition's conditions. Each is looked up on every host. */
  selectorNames: 1000,
  /** The sources of one provider's capabilities. */
  capabilitySources: 64,
  treeProviders: 256,
  treeLevels: 4,
  /** For `external.apply`: the size of a tree, the workloads of one message, and the declared names of one kind. */
  externalTreeProviders: 2048,
  externalTreeLevels: 16,
  externalWorkloads: 2000,
  declarations: 100_000,
  /** The tenants that are set, and the levels of their tree. */
  tenants: 100_000,
  tenantLevels: 8,
} as const;

/** How much of a bad record its dead letter keeps. */
export const DEAD_LETTER_BYTES = 64 * KB;

/** A longer reason is truncated, because the ledger stores the reasons of waits and obstacles. */
export const REASON_BYTES = 64 * KB;

/** No record that Berth writes is larger. A claim holds a whole request and its placements. */
export const RECORD_BYTES = 4 * MB;
