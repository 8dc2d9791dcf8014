// Parts of a provider's condition. They are stored data: changing one needs a migration.

/** A machine whose reports are refused. The host of the name `provider` stores it or, without one, `knownAs`. */
export interface MachineConflict {
  /** The name that it reports under. */
  readonly provider: string;
  readonly machineId: string;
  /** The host that has this `machineId`. */
  readonly knownAs?: string;
  readonly since: number;
  /** When it is forgotten, unless the machine reports again. */
  readonly until: number;
}
