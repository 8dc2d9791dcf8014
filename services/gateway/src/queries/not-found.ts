import { quote } from '@berth/api';

/** A query names something that does not exist in the cell. The gateway answers 404. */
export class NotFound extends Error {
  readonly code: string;

  constructor(kind: 'provider' | 'workload' | 'aggregate' | 'instance', name: string, suffix = '') {
    super(`there is no ${kind} ${quote(name)}${suffix}`);
    this.code = `unknown-${kind}`;
  }
}
