import { formatCount } from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';
import type { Berth } from '@berth/client/library';
import type { Command } from 'commander';
import { print, showProgress, stdoutClosedSignal } from '../output/terminal.ts';
import { operatorCommand, withClient } from './command.ts';

export function addExport(program: Command): void {
  operatorCommand(program, 'export', 'print the cell as a scenario for "berth simulate", in JSON Lines', [
    'export > cell.jsonl',
    'export | berth simulate - --fail rack=a1 --summary',
  ]).action(withClient(exportCell));
}

async function exportCell(berth: Berth): Promise<void> {
  const stdoutClosed = stdoutClosedSignal();
  let [count, partialLine] = [0, ''];
  for await (const chunk of berth.export()) {
    if (stdoutClosed.aborted) return;
    const lines = (partialLine + chunk).split('\n');
    partialLine = lines.pop() ?? '';
    if (lines.length > 0) print(lines.map(escapeUnprintable).join('\n'));
    count += lines.length;
    showProgress(`exported ${formatCount(count, 'message')}`);
  }
  if (partialLine) print(escapeUnprintable(partialLine));
}
