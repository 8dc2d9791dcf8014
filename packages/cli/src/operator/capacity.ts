import type { Berth } from '@berth/client/library';
import { type CapacityDocument, counted } from '@berth/contracts';
import type { Command } from 'commander';
import { reasonLines } from '../result-lines.ts';
import { aligned, section } from '../table.ts';
import { showProgress } from '../terminal.ts';
import { cellCommand, type JsonOption, onCell } from './command.ts';
import { show } from './output.ts';
import { addShapeOptions, type ShapeOptions, shapeOf } from './shape.ts';

/** The group of `--apart` and `--together`, when `--group` names none that exists. */
const NEW_GROUP = 'berth capacity';

export function addCapacity(program: Command): void {
  addShapeOptions(
    cellCommand(program, 'capacity', 'count how many more of a shape fit, and what runs out first', [
      'capacity --cpus 4 --memory 16G',
      'capacity --gpus 1 --zone a',
    ]),
  ).action(onCell(capacity));
}

async function capacity(berth: Berth, options: JsonOption & ShapeOptions): Promise<void> {
  const shape = shapeOf(options, NEW_GROUP);
  showProgress('counting');
  show(await berth.capacity(shape), options, (document) => capacityLines(document, options.count));
}

function capacityLines(
  { fits, atLeast, hosts, runsOutFirst, reason }: CapacityDocument,
  count = 1,
): string[] {
  const what = count === 1 ? 'more' : `more ${fits === 1 ? 'boot' : 'boots'} of ${count} instances`;
  const headline = `${atLeast ? 'At least ' : ''}${fits} ${what} would fit, on ${counted(hosts, 'host')}.`;
  return [
    fits === 0 ? 'No more would fit.' : headline,
    ...section(
      'What runs out first',
      aligned(runsOutFirst.map((each) => [each.what, `on ${counted(each.hosts, 'host')}`])),
    ),
    ...(fits === 0 ? section('Why', reasonLines(reason)) : []),
  ];
}
