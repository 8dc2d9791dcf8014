import { quote } from '@berth/contracts';

/** A question names something that the cell doesn't have. */
export class Unknown extends Error {
  readonly code: string;

  constructor(kind: 'provider' | 'workload' | 'aggregate' | 'instance', name: string, remark = '') {
    super(`there is no ${kind} ${quote(name)}${remark}`);
    this.code = `unknown-${kind}`;
  }
}
