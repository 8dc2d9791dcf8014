import type { Provider } from './provider.ts';

/** The source of the capabilities that an inventory report lists. */
export const AGENT_SOURCE = 'agent';

/** As in `gpu:model:a100` or `gpu:device:10de:20b0`. */
const MODEL = /^gpu:(model|device):/;

/** One card may be offered as `VGPU`, `PGPU`, `GPU_MILLI` or `GPU_MIG`. */
export function isGpuClass(resourceClass: string): boolean {
  return resourceClass.includes('GPU');
}

export function reportedCapabilitiesOf(provider: Provider | undefined): readonly string[] {
  return provider?.capabilitiesBySource.get(AGENT_SOURCE) ?? [];
}

export function modelsIn(capabilities: readonly string[]): string[] {
  return capabilities.filter((capability) => MODEL.test(capability));
}

/** False only if both devices name their models, and have none in common. */
export function mayBeSameModel(capabilities: readonly string[], otherCapabilities: readonly string[]): boolean {
  const [models, others] = [modelsIn(capabilities), modelsIn(otherCapabilities)];
  return models.length === 0 || others.length === 0 || models.some((model) => others.includes(model));
}
