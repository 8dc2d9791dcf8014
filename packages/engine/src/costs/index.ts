import type { Cost } from './cost.ts';
import { group } from './group.ts';
import { ioOps } from './io-ops.ts';
import { load } from './load.ts';
import { near } from './near.ts';
import { prefer } from './prefer.ts';
import { strategy } from './strategy.ts';

export const COSTS: readonly Cost[] = [strategy, near, prefer, group, ioOps, load];
