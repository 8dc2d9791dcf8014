// The worker's entry when Berth runs from its sources. A thread inherits no loader.
import 'ts-blank-space/register';

export const { default: search, warmUp } = await import('./search/worker.ts');
export default search;
