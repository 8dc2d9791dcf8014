import { randomUUID } from 'node:crypto';
import { BerthError, type Client, withLogClient } from '@berth/client';
import { type Context, FatalError, runTogether } from '@berth/runtime';
import { FileError, readScenario, type SendStep, type Step, sendStep } from '@berth/simulator';
import { EXIT, exitOn } from '../failure.ts';
import { gatewayClient } from '../gateway-access.ts';
import { type OutputOptions, printEvents } from '../print-events.ts';
import { processContext } from '../process-context.ts';
import { kafkaLog } from '../server-access.ts';
import type { Settings } from '../settings.ts';
import { printError } from '../terminal.ts';

export function send(paths: readonly string[], options: OutputOptions, settings: Settings): Promise<void> {
  return sendFiles(paths, options, settings)
    .catch(exitOn(FileError, EXIT.badInput))
    .catch(exitOn(BerthError, EXIT.failed));
}

async function sendFiles(
  paths: readonly string[],
  options: OutputOptions,
  settings: Settings,
): Promise<void> {
  const steps = (await readScenario(paths)).map(sendable);
  if (steps.length === 0) return printError(`${paths.join(', ')}: no messages; nothing was sent`);
  const context = processContext(settings, 'warn');
  await withClient(settings, context, async (client) => {
    for (const step of steps) await printEvents(sendStep(step, client), options);
  });
  if (context.signal.aborted)
    throw new FatalError('interrupted; a message that was sent may still take effect');
}

function sendable(step: Step): SendStep {
  if (step.type === 'messages' || step.type === 'sim.batch') return step;
  throw new FileError(step.where, `${step.type} works only in berth simulate; nothing was sent`);
}

async function withClient(
  settings: Settings,
  context: Context,
  work: (client: Client) => Promise<void>,
): Promise<void> {
  const brokers = settings.clientBrokers();
  if (!brokers) return runTogether(context, [(inner) => work(gatewayClient(settings, inner))]);
  const log = kafkaLog(brokers, ['results'], settings, context);
  await withLogClient({ log, newId: randomUUID }, context, work).finally(() => log.close());
}
