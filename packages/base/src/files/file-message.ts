/** A message as read from a file, before validation. */
export interface FileMessage {
  readonly value: unknown;
  /** The message's location, as `file:line`. */
  readonly where: string;
  /** The location of each item of its `messages` or `boots` list, if the file is YAML. */
  readonly itemLocations?: readonly string[];
}

/** A file can't be read or parsed. The message starts with the file's name and, if known, the line. */
export class FileError extends Error {
  readonly where: string;
  readonly problem: string;

  constructor(where: string, problem: string) {
    super(`${where}: ${problem}`);
    this.where = where;
    this.problem = problem;
  }
}
