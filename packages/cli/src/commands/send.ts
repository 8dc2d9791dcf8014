import { randomUUID } from 'node:crypto';
import type { Status } from '@berth/api';
import { type Context, FatalError, runUntilFirstExit } from '@berth/base';
import { FileError } from '@berth/base/files';
import { gatewayAddressOf } from '@berth/base/gateway-address';
import { EXIT } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { BerthError, type Client, HttpClient, withLogClient } from '@berth/client';
import { readScenario, type ScenarioEvent, type SendStep, type Step, sendStep } from '@berth/simulator';
import { openKafkaLog } from '@berth/transport/connect';
import { describeCounts, printEvents } from '../output/scenario.ts';
import { exitOn, type JsonOption, printError } from '../output/terminal.ts';

interface SendOptions extends JsonOption {
  readonly strict?: boolean;
}

export function send(paths: readonly string[], options: SendOptions, settings: Settings): Promise<void> {
  return sendFiles(paths, options, settings)
    .catch(exitOn(FileError, EXIT.badInput))
    .catch(exitOn(BerthError, EXIT.failed));
}

async function sendFiles(paths: readonly string[], options: SendOptions, settings: Settings): Promise<void> {
  const steps = (await readScenario(paths)).map(requireSendStep);
  if (steps.length === 0) return printError(`${paths.join(', ')}: no messages; nothing was sent`);
  const context = createProcessContext(settings, 'warn');
  const counts: Partial<Record<Status, number>> = {};
  const unexpected = new Set<Status>();
  async function* counted(events: AsyncIterable<ScenarioEvent>): AsyncIterable<ScenarioEvent> {
    for await (const event of events) {
      yield event;
      if (event.kind !== 'result') continue;
      const { status } = event.result;
      counts[status] = (counts[status] ?? 0) + 1;
      if (!event.hasExpectedOutcome) unexpected.add(status);
    }
  }
  await withClient(settings, context, async (client) => {
    for (const step of steps) await printEvents(counted(sendStep(step, client)), options);
  }).finally(() => Object.keys(counts).length > 0 && printError(describeCounts(counts)));
  if (context.signal.aborted) throw new FatalError('interrupted; a message that was sent may still take effect');
  if (unexpected.has('invalid')) process.exitCode = EXIT.failed;
  else if (options.strict && unexpected.has('refused')) process.exitCode ??= EXIT.refused;
}

function requireSendStep(step: Step): SendStep {
  if (step.type === 'messages' || step.type === 'sim.batch') return step;
  throw new FileError(step.where, `${step.type} works only in berth simulate; nothing was sent`);
}

async function withClient(
  settings: Settings,
  context: Context,
  work: (client: Client) => Promise<void>,
): Promise<void> {
  const brokers = settings.clientBrokers();
  if (!brokers) {
    const options = { ...gatewayAddressOf(settings), newId: randomUUID };
    return runUntilFirstExit(context, [(inner) => work(new HttpClient(options, inner))]);
  }
  const log = openKafkaLog(brokers, ['results'], settings, context);
  await withLogClient({ log, newId: randomUUID }, context, work).finally(() => log.close());
}
