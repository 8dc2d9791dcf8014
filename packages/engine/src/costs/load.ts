import { loadOf } from '@berth/fleet';
import type { Cost } from './cost.ts';

export const load: Cost = {
  name: 'load',
  shape: () => null,
  ofHost: ({ root }) => Math.min(1, loadOf(root.condition.load)),
};
