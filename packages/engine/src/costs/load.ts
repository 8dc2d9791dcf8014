import { ANY_REQUEST, loadOf } from '@berth/fleet';
import type { Cost } from './cost.ts';

export const load: Cost = {
  name: 'load',
  shape: ANY_REQUEST,
  ofHost: ({ root }) => Math.min(1, loadOf(root.condition.load)),
};
