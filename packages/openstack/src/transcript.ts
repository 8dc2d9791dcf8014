import { type CommandInput, decodeMessage, type ReportInput, topicOf } from '@berth/contracts';

export type Message = ReportInput | CommandInput;

/** The messages and notes of an import. It takes no message that a cell would find invalid. */
export class Transcript {
  readonly messages: Message[] = [];
  readonly notes: string[] = [];

  note(text: string): void {
    this.notes.push(text);
  }

  /** Adds the message, or else a note on why its subject is left out. Says whether it was added. */
  add(message: Message, subject: string): boolean {
    const fault = faultOf(message);
    if (fault === undefined) this.messages.push(message);
    else this.note(`${subject} is left out: ${fault}`);
    return fault === undefined;
  }
}

export function faultOf(message: Message): string | undefined {
  const parsed = decodeMessage(topicOf(message), Buffer.from(JSON.stringify(message)));
  return parsed.ok ? undefined : parsed.reason.message;
}
