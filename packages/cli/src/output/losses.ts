import { formatCount } from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { LossOutcome } from '@berth/simulator';
import { withTenant } from './result-lines.ts';
import { withSizes } from './sizes.ts';
import { alignColumns, section, table } from './table.ts';
import { type JsonOption, printJson, printLines, showProgress } from './terminal.ts';

/** Prints what each loss does, the worst first, and sets the exit status if any strands work. */
export async function printLosses(
  losses: AsyncIterable<LossOutcome>,
  level: string,
  { json }: JsonOption,
): Promise<void> {
  const all: LossOutcome[] = [];
  for await (const loss of losses) {
    all.push(loss);
    if (json) printJson(loss);
    showProgress(`failed ${formatCount(all.length, level)}`);
  }
  all.sort((a, b) => b.stranded - a.stranded || b.restarted - a.restarted);
  const failing = all.filter(({ stranded }) => stranded > 0);
  if (failing.length > 0) process.exitCode = EXIT.failed;
  if (json) return;
  const nameOf = (loss: LossOutcome): string => `${loss.level} ${loss.name}`;
  const rows = all.map((loss) => [nameOf(loss), loss.hosts, loss.restarted, loss.stranded, loss.gaveWay]);
  const [worst] = failing;
  const examples = worst?.examples.map((each) => [
    withTenant(each.workload, each),
    withSizes(each.reason?.message ?? ''),
  ]);
  printLines([
    ...section(`The loss of each ${level}`, table(['LOST', 'HOSTS', 'RESTARTED', 'STRANDED', 'GAVE WAY'], rows)),
    ...(worst ? section(`Stranded by the loss of ${nameOf(worst)}`, alignColumns(examples ?? [])) : []),
    '',
    worst
      ? `${failing.length} of ${all.length} losses strand work. The worst is ${nameOf(worst)}.`
      : `The cell survives the loss of any one ${level}.`,
  ]);
}
