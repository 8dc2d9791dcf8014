import type { ScenarioEvent } from '@berth/simulator';
import { EXIT } from './failure.ts';
import { resultLines, stateLines } from './result-lines.ts';
import { print, printError, printJson } from './terminal.ts';

export interface OutputOptions {
  readonly json?: boolean;
}

/** Results go to standard output as they come. A failed expectation goes to standard error, and sets the exit status. */
export async function printEvents(
  events: AsyncIterable<ScenarioEvent>,
  { json }: OutputOptions,
): Promise<void> {
  for await (const event of events) {
    if (event.kind === 'failure') {
      for (const difference of event.differences) printError(`${event.where}: ${difference}`);
      process.exitCode = EXIT.failed;
    } else if (json) printJson(event.kind === 'result' ? event.result : event.state);
    else
      print(
        (event.kind === 'result' ? resultLines(event.result, event.where) : stateLines(event.state)).join(
          '\n',
        ),
      );
  }
}
