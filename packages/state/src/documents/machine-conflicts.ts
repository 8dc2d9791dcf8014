import { type MachineConflictDocument, shellCommand } from '@berth/api';
import type { ConditionEntity, ProviderEntity } from '../formats/entities.ts';
import type { MachineConflict } from '../formats/host-upkeep.ts';

/** The only machine that may report for the host and get its assignments. Undefined until one has given its id. */
export function acceptedMachineOf(report: ProviderEntity, condition: ConditionEntity | undefined): string | undefined {
  return report.machineId ?? condition?.agentMachineId;
}

export function conflictDocuments({ provider, conflicts }: ConditionEntity): MachineConflictDocument[] | undefined {
  return conflicts?.map((conflict) => conflictDocument(conflict, provider));
}

/** `storedOn` is the host whose condition has the conflict. */
export function conflictDocument(conflict: MachineConflict, storedOn: string): MachineConflictDocument {
  const { provider, machineId, knownAs } = conflict;
  const fields = { provider, machineId, knownAs, since: new Date(conflict.since).toISOString() };
  if (knownAs === undefined) {
    const message = `another machine, ${machineId}, reports as ${provider}`;
    return { ...fields, message, command: providersCommand(['set', '--machine-id', machineId], provider) };
  }
  const message = `the machine of ${knownAs}, ${machineId}, reports as ${provider}`;
  const rename = providersCommand(['rename'], knownAs, provider);
  if (storedOn === knownAs) return { ...fields, message, command: rename };
  const freeName = providersCommand(['rename'], provider, `${provider}-old`);
  return { ...fields, message: `${message}, which is another host`, command: `${freeName} && ${rename}` };
}

function providersCommand(words: readonly string[], ...names: string[]): string {
  const endOfFlags = names.some((name) => name.startsWith('-')) ? ['--'] : [];
  return shellCommand(['berth', 'providers', ...words, ...endOfFlags, ...names]);
}
