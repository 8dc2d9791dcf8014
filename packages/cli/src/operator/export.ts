import type { Berth } from '@berth/client/library';
import { counted } from '@berth/contracts';
import type { Command } from 'commander';
import { print, printable, readerLeft, showProgress } from '../terminal.ts';
import { cellCommand, onCell } from './command.ts';

export function addExport(program: Command): void {
  cellCommand(program, 'export', 'print the cell as a scenario for "berth simulate", in JSON Lines', [
    'export > cell.jsonl',
    'export | berth simulate - --fail rack=a1 --summary',
  ]).action(onCell(exportCell));
}

async function exportCell(berth: Berth): Promise<void> {
  const left = readerLeft();
  let [count, unfinished] = [0, ''];
  for await (const chunk of berth.export()) {
    if (left.aborted) return;
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    if (lines.length > 0) print(lines.map(printable).join('\n'));
    count += lines.length;
    showProgress(`exported ${counted(count, 'message')}`);
  }
  if (unfinished) print(printable(unfinished));
}
