import { applied, LIMITS, type Report, type ReportOf, type ResultBody, refused } from '@berth/api';
import { runAtOnce } from '@berth/base';
import type { Provider } from '@berth/state';
import { recordHeartbeat } from '../lifecycle/load.ts';
import type { HeartbeatMonitor } from '../timers/heartbeat-monitor.ts';
import { watchForViolations, withWarnings } from '../transaction/new-violations.ts';
import { unknownProvider } from '../transaction/results.ts';
import { setCapabilities, type Transaction } from '../transaction/transaction.ts';
import type { EarlyCapabilities } from './early-capabilities.ts';
import { applyCleaned, applyInstanceReport, applyStopped } from './instance-status.ts';
import { applyInventory } from './inventory.ts';
import { acceptAgent, type MachineIdentities } from './machine-identities.ts';

/** Other services send these too, so they don't show that the provider is alive. */
const SENT_BY_OTHERS = new Set<Report['type']>(['provider.capabilities', 'provider.agent', 'instance.stopped']);

/** A report without an id is answered only if it causes a violation, or if what it declares is not stored. */
export function applyReport(
  report: Report,
  heartbeats: HeartbeatMonitor,
  early: EarlyCapabilities,
  machines: MachineIdentities,
  transaction: Transaction,
): ResultBody | undefined {
  const isInventory = report.type === 'provider.inventory';
  const isDeclaration = isInventory || report.type === 'provider.capabilities';
  const conflict = machines.check(report, transaction);
  if (conflict) return report.id !== undefined || isDeclaration ? conflict : undefined;
  const { fleet } = transaction;
  const watch = isInventory ? runAtOnce(watchForViolations([fleet.provider(report.provider)?.tree], fleet)) : undefined;
  const result = dispatch(report, early, transaction);
  const violations = watch ? runAtOnce(watch) : [];
  const isAboutAnother = isInventory && report.ifNew && result.status !== 'applied';
  if (!SENT_BY_OTHERS.has(report.type) && !isAboutAnother) heartbeats.recordReport(report.provider, transaction);
  const needsAttention = isDeclaration && (result.status !== 'applied' || violations.length > 0);
  return report.id !== undefined || needsAttention ? withWarnings(result, violations) : undefined;
}

function dispatch(report: Report, early: EarlyCapabilities, transaction: Transaction): ResultBody {
  if (report.type === 'provider.inventory') return applyInventory(report, transaction);
  if (report.type === 'provider.capabilities') return applyCapabilities(report, early, transaction);
  const root = transaction.fleet.provider(report.provider);
  if (root?.root && root.root !== root)
    return refused('unknown-provider', `${root.name} is part of ${root.root.name}, which reports for it`);
  if (!root?.report) return unknownProvider(report.provider);
  if (report.type === 'provider.heartbeat') return applyHeartbeat(report, root, transaction);
  if (report.type === 'provider.agent') return acceptAgent(report.machineId, root, transaction);
  if (report.type === 'provider.cleaned') return applyCleaned(report, root, transaction);
  if (report.type === 'instance.stopped') return applyStopped(report, transaction);
  return applyInstanceReport(report, transaction);
}

export function applyCapabilities(
  report: ReportOf<'provider.capabilities'>,
  early: EarlyCapabilities,
  transaction: Transaction,
): ResultBody {
  const { provider, source, capabilities } = report;
  const sources = transaction.fleet.provider(provider)?.capabilitiesBySource ?? new Map();
  if (capabilities.length > 0 && !sources.has(source) && sources.size >= LIMITS.capabilitySources) {
    const message = `${provider} has capabilities from ${sources.size} sources; the limit is ${LIMITS.capabilitySources}`;
    return { status: 'invalid', reason: { code: 'too-large', message } };
  }
  const refusal = early.admit([report], transaction);
  if (refusal) return refusal;
  setCapabilities(provider, source, capabilities, transaction);
  return applied();
}

function applyHeartbeat(report: ReportOf<'provider.heartbeat'>, root: Provider, transaction: Transaction): ResultBody {
  recordHeartbeat(report, root, transaction);
  return applied();
}
