import { printError } from './terminal.ts';

export const EXIT = { failed: 1, badInput: 2, refused: 3, unfinished: 4 } as const;

/** Catches one foreseen kind of failure, and tells its message alone. Any other is a defect, and keeps its stack. */
export function exitOn(kind: new (...values: never[]) => Error, status: number): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof kind)) throw error;
    printError(error.message);
    process.exitCode = status;
  };
}
