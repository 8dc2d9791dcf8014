import { canonicalJson, type Position } from '@berth/api';
import type { Auditor } from '@berth/audit';
import { readAssignments } from '@berth/state/view';
import type { View } from '@berth/transport';
import type { RunRecorder } from './run-recorder.ts';

/** The audit can't tell one command from another. This knows which of them may change a managed workload. */
export class ExternalChecker {
  readonly #auditor: Auditor;
  readonly #recorder: RunRecorder;
  /** The offsets of those commands. */
  readonly #offsets: number[] = [];
  #last = { commands: 0, content: '[]' };

  constructor(auditor: Auditor, recorder: RunRecorder) {
    this.#auditor = auditor;
    this.#recorder = recorder;
  }

  onMessage({ offset }: Position, text: string): void {
    if (/"type":"(external\.apply|provider\.rename)"/.test(text)) this.#offsets.push(offset);
  }

  onCommit(): void {
    const { state, commit } = this.#auditor;
    const commands = commit?.positions.commands ?? 0;
    const managed = [...state.all('instance')].filter(({ workload }) => state.isManaged(workload));
    const content = canonicalJson(managed.map(({ claim, host, allocations }) => [claim, host, allocations]));
    const wasAsked = this.#offsets.some((offset) => offset >= this.#last.commands && offset < commands);
    if (content !== this.#last.content && !wasAsked)
      this.#recorder.fail('managed', `Berth turned the managed instances ${this.#last.content} into ${content}`);
    this.#last = { commands, content };
  }

  async checkAssignments(view: View): Promise<void> {
    const { state } = this.#auditor;
    for (const { workload, host, claim } of [...state.all('instance')].filter((each) =>
      state.isManaged(each.workload),
    )) {
      const [usage] = (await view.get([['usage', host]])).rows;
      const { assignments } = (await readAssignments(view, host, usage as string)).rows;
      if (assignments.some((each) => each.claim === claim))
        this.#recorder.fail('managed', `the agent of ${host} is shown ${workload}`);
    }
  }
}
