// The worker's entry when Berth runs from its sources. A thread inherits no loader from vitest or tsx.
import { register } from 'tsx/esm/api';

register();
export const { default: search, warmUp } = await import('./search/worker.ts');
export default search;
