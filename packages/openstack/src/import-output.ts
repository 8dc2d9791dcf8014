import { type CommandInput, decodeMessage, type ReportInput, topicOf } from '@berth/api';

export type Message = ReportInput | CommandInput;

/** Collects the messages and notes of an import. It refuses any message that a cell would find invalid. */
export class ImportOutput {
  readonly messages: Message[] = [];
  readonly notes: string[] = [];

  note(text: string): void {
    this.notes.push(text);
  }

  /** Adds the message if it is valid, or else a note on why its subject is left out. Returns whether it was added. */
  add(message: Message, subject: string): boolean {
    const problem = validationError(message);
    if (problem === undefined) this.messages.push(message);
    else this.note(`${subject} is left out: ${problem}`);
    return problem === undefined;
  }
}

export function validationError(message: Message): string | undefined {
  const parsed = decodeMessage(topicOf(message), Buffer.from(JSON.stringify(message)));
  return parsed.ok ? undefined : parsed.reason.message;
}
