import { type CapacityDocument, formatCount } from '@berth/api';
import type { Berth } from '@berth/client/library';
import type { Command } from 'commander';
import { reasonLines } from '../output/result-lines.ts';
import { alignColumns, section } from '../output/table.ts';
import { showProgress } from '../output/terminal.ts';
import { type JsonOption, operatorCommand, withClient } from './command.ts';
import { show } from './output.ts';
import { addShapeOptions, type ShapeOptions, shapeOf } from './shape.ts';

/** The group name for `--apart` and `--together` when `--group` is not given. */
const DEFAULT_GROUP = 'berth capacity';

export function addCapacity(program: Command): void {
  addShapeOptions(
    operatorCommand(program, 'capacity', 'count how many more of a shape fit, and what runs out first', [
      'capacity --cpus 4 --memory 16G',
      'capacity --gpus 1 --zone a',
    ]),
  ).action(withClient(capacity));
}

async function capacity(berth: Berth, options: JsonOption & ShapeOptions): Promise<void> {
  const shape = shapeOf(options, DEFAULT_GROUP);
  showProgress('counting');
  show(await berth.capacity(shape), options, (document) => capacityLines(document, options.count));
}

function capacityLines({ fits, atLeast, hosts, runsOutFirst, reason }: CapacityDocument, count = 1): string[] {
  const what = count === 1 ? 'more' : `more ${fits === 1 ? 'boot' : 'boots'} of ${count} instances`;
  const headline = `${atLeast ? 'At least ' : ''}${fits} ${what} would fit, on ${formatCount(hosts, 'host')}.`;
  return [
    fits === 0 ? 'No more would fit.' : headline,
    ...section(
      'What runs out first',
      alignColumns(runsOutFirst.map((each) => [each.what, `on ${formatCount(each.hosts, 'host')}`])),
    ),
    ...(fits === 0 ? section('Why', reasonLines(reason)) : []),
  ];
}
