/** A refusal at the door: 401 for a stranger, 403 for a known caller who asks too much. */
export class Denied extends Error {
  readonly status: 401 | 403;

  constructor(message: string, status: 401 | 403 = 403) {
    super(message);
    this.status = status;
  }

  get code(): string {
    return this.status === 401 ? 'unauthorized' : 'forbidden';
  }

  get headers(): Record<string, string> {
    return this.status === 401 ? { 'www-authenticate': 'Bearer' } : {};
  }
}
