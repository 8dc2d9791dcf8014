import { type CommandInput, decodeMessage, type ReportInput, type Resources, topicOf } from '@berth/api';

type Message = ReportInput | CommandInput;

export interface ImportResult {
  /** In the order to send them. */
  readonly messages: unknown[];
  /** What the import left out or changed, one sentence each. */
  readonly notes: string[];
}

/** Collects the messages and notes of an import. It refuses any message that a cell would find invalid. */
export class ImportOutput {
  readonly messages: Message[] = [];
  readonly notes: string[] = [];

  note(text: string): void {
    this.notes.push(text);
  }

  /** Whether the message is valid. If it is not, a note says why its subject is left out. */
  accepts(message: Message, subject: string): boolean {
    const problem = validationError(message);
    if (problem !== undefined) this.note(`${subject} is left out: ${problem}`);
    return problem === undefined;
  }

  /** Adds the message if it is accepted, and returns whether it was. */
  add(message: Message, subject: string): boolean {
    const isAccepted = this.accepts(message, subject);
    if (isAccepted) this.messages.push(message);
    return isAccepted;
  }

  /** Takes amounts out of the capacity of a pool whose inventory has been added. */
  reserve(pool: string, resources: Resources): void {
    const report = this.messages.find((each) => each.type === 'provider.inventory' && each.provider === pool);
    for (const [resourceClass, amount] of Object.entries(resources)) {
      const record = report?.type === 'provider.inventory' && report.inventory?.[resourceClass];
      if (typeof record !== 'object') continue;
      const { total, reserved = 0, allocationRatio = 1 } = record;
      record.reserved = Math.min(total, reserved + Math.ceil(amount / allocationRatio));
    }
  }
}

export function validationError(message: Message): string | undefined {
  const parsed = decodeMessage(topicOf(message), Buffer.from(JSON.stringify(message)));
  return parsed.ok ? undefined : parsed.reason.message;
}
