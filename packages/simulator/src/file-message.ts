/** A message as it was written, valid or not. */
export interface FileMessage {
  readonly value: unknown;
  /** `file:line`. */
  readonly where: string;
  /** Where each item of its `messages` or `boots` list lies, when the format tells. */
  readonly whereInside?: readonly string[];
}

/** A file can't be read. The message begins with its name and, if one is at fault, the line. */
export class FileError extends Error {
  readonly where: string;

  constructor(where: string, problem: string) {
    super(`${where}: ${problem}`);
    this.where = where;
  }
}
