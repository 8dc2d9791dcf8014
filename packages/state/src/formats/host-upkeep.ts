// Parts of a provider's condition. They are stored data: changing one needs a migration.
import type { MaintenanceStep } from '@berth/api';

/** The command behind a status other than `enabled`. */
export interface StatusOrder {
  readonly since: number;
  /** The sender of the last command for this status. */
  readonly by?: string;
  readonly reason?: string;
}

export interface DrainDeadline {
  /** As it was ordered, so that a repeat can be told from a change. */
  readonly seconds: number;
  readonly at: number;
}

/** A host's progress in a rolling maintenance. */
export interface MaintenanceProgress {
  readonly run: string;
  readonly step: MaintenanceStep;
  /** While the run holds the host: the process that no other may take it from before `until`. */
  readonly runner?: string;
  /** In the steps `pending` and `done`, the progress is forgotten then. */
  readonly until: number;
  /** Removed by a report from then on, or by one that ends an outage. */
  readonly awaitsReportAfter?: number;
}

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
