/** Any foreseen failure of a client. A message that is refused or invalid is not one: that is its result. */
export class BerthError extends Error {
  override readonly name: string = 'BerthError';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** A message got no result, or a read no answer. Its text says why, and whether a message may still take effect. */
export class NoAnswer extends BerthError {
  override readonly name = 'NoAnswer';
  /** `unavailable`: the cell could not be reached. `timeout`: it took the message, and nobody answered. */
  declare readonly code: 'unavailable' | 'timeout';
  /** True if nothing has reached the cell. Otherwise a message may still take effect. */
  readonly unsent: boolean;
  /** The message's id, under which a request can be sent again. */
  readonly id: string | undefined;

  constructor(code: NoAnswer['code'], message: string, about: { unsent?: boolean; id?: string } = {}) {
    super(code, message);
    this.unsent = about.unsent ?? false;
    this.id = about.id;
  }
}

/** The gateway turned the call down, and would again: the token doesn't allow it, say, or the name is unknown. */
export class Rejected extends BerthError {
  override readonly name = 'Rejected';
  /** The HTTP status, from 400 to 499. */
  readonly status: number;

  constructor(status: number, code: string, message: string) {
    super(code, message);
    this.status = status;
  }
}
