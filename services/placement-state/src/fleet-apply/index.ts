// For `berth diff` and `berth apply`, which try a change on a copy of the state before they send it.
export type { PluginNames } from '../commands/policy.ts';
export { excessesOf as excessesOfTenant } from '../commands/tenants.ts';
export { exceededLimitsOf as exceededLimitsOfTree } from '../transaction/new-violations.ts';
export { applyToCopy } from './fleet-changes.ts';
