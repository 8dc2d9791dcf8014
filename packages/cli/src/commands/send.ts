import { randomUUID } from 'node:crypto';
import { type Context, FatalError, runUntilFirstExit } from '@berth/base';
import { FileError } from '@berth/base/files';
import { gatewayAddressOf } from '@berth/base/gateway-address';
import { EXIT } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { BerthError, type Client, HttpClient, withLogClient } from '@berth/client';
import { readScenario, type SendStep, type Step, sendStep } from '@berth/simulator';
import { openKafkaLog } from '@berth/transport/connect';
import { printEvents } from '../output/scenario.ts';
import { exitOn, type JsonOption, printError } from '../output/terminal.ts';

export function send(paths: readonly string[], options: JsonOption, settings: Settings): Promise<void> {
  return sendFiles(paths, options, settings)
    .catch(exitOn(FileError, EXIT.badInput))
    .catch(exitOn(BerthError, EXIT.failed));
}

async function sendFiles(paths: readonly string[], options: JsonOption, settings: Settings): Promise<void> {
  const steps = (await readScenario(paths)).map(requireSendStep);
  if (steps.length === 0) return printError(`${paths.join(', ')}: no messages; nothing was sent`);
  const context = createProcessContext(settings, 'warn');
  await withClient(settings, context, async (client) => {
    for (const step of steps) await printEvents(sendStep(step, client), options);
  });
  if (context.signal.aborted) throw new FatalError('interrupted; a message that was sent may still take effect');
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
