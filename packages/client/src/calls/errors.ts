/** The base class of every expected client error. A refused or invalid message is not an error, but a result. */
export class BerthError extends Error {
  override readonly name: string = 'BerthError';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** A message got no result, or a read no response. The text says why, and if a message may still take effect. */
export class NoAnswer extends BerthError {
  override readonly name = 'NoAnswer';
  /** `unavailable`: the cell could not be reached. `timeout`: it accepted the message, but did not answer. */
  declare readonly code: 'unavailable' | 'timeout';
  /** True if nothing has reached the cell. Otherwise a message may still take effect. */
  readonly unsent: boolean;
  /** The message's id. A request can safely be sent again under it. */
  readonly id: string | undefined;

  constructor(code: NoAnswer['code'], message: string, about: { unsent?: boolean; id?: string } = {}) {
    super(code, message);
    this.unsent = about.unsent ?? false;
    this.id = about.id;
  }
}

/** The gateway rejected the call and would reject a retry, as for a forbidden action or an unknown name. */
export class Rejected extends BerthError {
  override readonly name = 'Rejected';
  /** The HTTP status, from 400 to 499. */
  readonly status: number;

  constructor(status: number, code: string, message: string) {
    super(code, message);
    this.status = status;
  }
}
