import { isObject, type Load } from '@berth/api';
import { type Context, FatalError } from '@berth/base';
import type { FileMessage } from '@berth/base/files';

/** A provider survives two missed heartbeats. */
export const HEARTBEATS_PER_TTL = 3;
export const DEFAULT_HEARTBEAT_SECONDS = 30;

/** A report before validation, with its origin for error messages. */
export type RawReport = FileMessage;

export interface Discovery {
  readonly rawReports: readonly RawReport[];
  /** The load of each provider, by name. */
  readonly loads?: ReadonlyMap<string, Load>;
  /** Where each pool that responds is mounted, by its name. */
  readonly poolPaths?: ReadonlyMap<string, string>;
  /** Problems that don't stop the reports. Each is logged once, when it first appears. */
  readonly problems?: readonly string[];
}

/** Called in every round to discover what to report. */
export type ReportSource = (heartbeatSeconds: number, context: Context) => Promise<Discovery>;

/** The first read must succeed. After that, a failed read returns the last good value along with the error. */
export class LastKnownGood<Value extends object> {
  #value: Value | undefined;

  async read(attempt: () => Promise<Value>): Promise<Value & { readonly errors: readonly string[] }> {
    try {
      this.#value = await attempt();
      return { ...this.#value, errors: [] };
    } catch (cause) {
      const { message } = cause as Error;
      if (this.#value === undefined) throw new FatalError(message, { cause });
      return { ...this.#value, errors: [`${message}; keeping the last good content`] };
    }
  }
}

/** Reports the providers in a file, such as bare-metal nodes and storage pools, which can't run a reporter. */
export function providerFileSource(read: () => Promise<readonly RawReport[]>): ReportSource {
  return async () => {
    const rawReports = await read();
    // A file is briefly empty while it is rewritten, and that must not withdraw any capabilities.
    if (rawReports.length === 0) throw new Error('the provider file lists no providers');
    return { rawReports: rawReports.map(withDefaultType) };
  };
}

function withDefaultType({ value, where }: RawReport): RawReport {
  return { value: isObject(value) ? { type: 'provider.inventory', ...value } : value, where };
}
