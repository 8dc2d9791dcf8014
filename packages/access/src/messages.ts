import { type InputTopic, isName, isObject, priorityOf, quote, topicOf } from '@berth/contracts';
import { Denied } from './denied.ts';
import { type Grant, type Role, requireListed, requireWithinReach, seesWorkload } from './grant.ts';

const WRITERS: Record<InputTopic, readonly Role[]> = {
  reports: ['agent', 'operator'],
  requests: ['caller', 'operator'],
  commands: ['operator'],
};

/** These find room at the priority that their workload already has. */
const INHERITING: readonly unknown[] = ['update', 'resize', 'move'];

export type FindWorkload = (name: string) => Promise<{ tenant?: string; priority?: number } | undefined>;

/** The messages as they are to be sent, each under the grant's tenant. One that is denied denies them all. */
export async function permitMessages(
  grant: Grant,
  messages: readonly unknown[],
  findWorkload: FindWorkload,
): Promise<readonly unknown[]> {
  for (const [index, message] of messages.entries()) {
    try {
      const topic = topicOf(message);
      if (!WRITERS[topic].includes(grant.role))
        throw new Denied(`the ${grant.role} role may not send ${topic}`);
      if (!isObject(message)) continue;
      if (grant.providers) checkReport(grant, message);
      if (grant.role === 'caller') await checkRequest(grant, message, findWorkload);
    } catch (error) {
      if (!(error instanceof Denied)) throw error;
      throw new Denied(`message ${index + 1}: ${error.message}; nothing in this POST was sent`);
    }
  }
  const { tenant } = grant;
  if (tenant === undefined) return messages;
  return messages.map((message) => (isObject(message) ? { ...message, tenant } : message));
}

/** It doesn't ask whether the report is valid: a newer placement-state may take what this release would not. */
function checkReport(grant: Grant, report: Record<string, unknown>): void {
  if (!isName(report.provider)) return;
  if (report.type !== 'provider.capabilities') requireListed(grant, report.provider);
  const branches = [report];
  for (const { provider, children } of branches) {
    if (isName(provider)) requireWithinReach(grant, provider);
    for (const child of Array.isArray(children) ? children : []) if (isObject(child)) branches.push(child);
  }
}

async function checkRequest(
  grant: Grant,
  request: Record<string, unknown>,
  findWorkload: FindWorkload,
): Promise<void> {
  const { type, boots, workload, priority } = request;
  checkFields(grant, request, type === 'boot');
  if (type === 'batch' && Array.isArray(boots)) {
    for (const boot of boots.filter(isObject)) checkFields(grant, boot, true);
  }
  if (grant.maxPriority === undefined || priority !== undefined) return;
  const existing = INHERITING.includes(type) && isName(workload) ? await findWorkload(workload) : undefined;
  // Another tenant's workload gets its `forbidden` from placement-state, which doesn't tell the priority.
  if (existing && seesWorkload(grant, existing)) checkPriority(grant, priorityOf(existing));
}

function checkFields(grant: Grant, { tenant, priority }: Record<string, unknown>, isBoot: boolean): void {
  if (grant.tenant !== undefined && tenant !== undefined && tenant !== grant.tenant)
    throw new Denied(`this token is for the tenant ${quote(grant.tenant)} only`);
  if (typeof priority === 'number') checkPriority(grant, priority);
  else if (isBoot) checkPriority(grant, priorityOf({}));
}

function checkPriority({ maxPriority = Number.POSITIVE_INFINITY }: Grant, priority: number): void {
  if (priority > maxPriority)
    throw new Denied(`priority ${priority} is above this token's top of ${maxPriority}`);
}
