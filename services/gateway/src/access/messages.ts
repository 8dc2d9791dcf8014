import { type InputTopic, isName, isObject, priorityOf, quote, topicOf } from '@berth/api';
import {
  AccessDenied,
  canSeeWorkload,
  type Principal,
  type Role,
  requireListedProvider,
  requireListedProviderOrChild,
} from '@berth/base/service';

const ROLES_BY_TOPIC: Record<InputTopic, readonly Role[]> = {
  reports: ['agent', 'operator'],
  requests: ['caller', 'operator'],
  commands: ['operator'],
};

/** These request types place instances at the priority that the workload already has. */
const TYPES_INHERITING_PRIORITY: readonly unknown[] = ['update', 'resize', 'move'];

export type FindWorkload = (name: string) => Promise<{ tenant?: string; priority?: number } | undefined>;

/** Returns the messages with the principal's tenant set. If any message is not allowed, the whole list is denied. */
export async function authorizeMessages(
  principal: Principal,
  messages: readonly unknown[],
  findWorkload: FindWorkload,
): Promise<readonly unknown[]> {
  for (const [index, message] of messages.entries()) {
    try {
      const topic = topicOf(message);
      if (!ROLES_BY_TOPIC[topic].includes(principal.role))
        throw new AccessDenied(`the ${principal.role} role may not send ${topic}`);
      if (!isObject(message)) continue;
      if (principal.providers) checkReport(principal, message);
      if (principal.role === 'caller') await checkRequest(principal, message, findWorkload);
    } catch (error) {
      if (!(error instanceof AccessDenied)) throw error;
      throw new AccessDenied(`message ${index + 1}: ${error.message}; nothing in this POST was sent`);
    }
  }
  const { tenant } = principal;
  if (tenant === undefined) return messages;
  return messages.map((message) => (isObject(message) ? { ...message, tenant } : message));
}

/** Checks only the provider names: a newer placement-state may accept a report that this release finds invalid. */
function checkReport(principal: Principal, report: Record<string, unknown>): void {
  if (!isName(report.provider)) return;
  if (report.type !== 'provider.capabilities') requireListedProvider(principal, report.provider);
  const nodes = [report];
  for (const { provider, children } of nodes) {
    if (isName(provider)) requireListedProviderOrChild(principal, provider);
    for (const child of Array.isArray(children) ? children : []) if (isObject(child)) nodes.push(child);
  }
}

async function checkRequest(
  principal: Principal,
  request: Record<string, unknown>,
  findWorkload: FindWorkload,
): Promise<void> {
  const { type, boots, workload, priority } = request;
  checkFields(principal, request, type === 'boot');
  if (type === 'batch' && Array.isArray(boots)) {
    for (const boot of boots.filter(isObject)) checkFields(principal, boot, true);
  }
  if (principal.maxPriority === undefined || priority !== undefined) return;
  const existing =
    TYPES_INHERITING_PRIORITY.includes(type) && isName(workload) ? await findWorkload(workload) : undefined;
  // placement-state refuses a request for another tenant's workload with `forbidden`. Checking here would reveal that
  // workload's priority.
  if (existing && canSeeWorkload(principal, existing)) checkPriority(principal, priorityOf(existing));
}

function checkFields(principal: Principal, { tenant, priority }: Record<string, unknown>, isBoot: boolean): void {
  if (principal.tenant !== undefined && tenant !== undefined && tenant !== principal.tenant)
    throw new AccessDenied(`this token is for the tenant ${quote(principal.tenant)} only`);
  if (typeof priority === 'number') checkPriority(principal, priority);
  else if (isBoot) checkPriority(principal, priorityOf({}));
}

function checkPriority({ maxPriority = Number.POSITIVE_INFINITY }: Principal, priority: number): void {
  if (priority > maxPriority)
    throw new AccessDenied(`priority ${priority} is above this token's top of ${maxPriority}`);
}
