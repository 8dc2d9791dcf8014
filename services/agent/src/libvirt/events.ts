import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { programEnvironment } from '../system/run-program.ts';

/** `uri` prints a line once it is connected. Each virsh ends by itself, so a killed agent leaves none for long. */
const COMMAND = 'uri; event --loop --event lifecycle --timeout 60';
const TIMEOUT_MS = 90_000;
const EVENT = /^event 'lifecycle' for domain '?(.*?)'?: (.+)$/;

export interface LifecycleEvent {
  readonly name: string;
  /** Such as `Stopped Shutdown`. */
  readonly what: string;
}

/** Calls back without an event at each connection, because there may have been some before it. */
export async function followEvents(
  uri: string,
  onEvent: (event?: LifecycleEvent) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const settings = { env: programEnvironment(), signal, timeout: TIMEOUT_MS };
    const child = spawn('virsh', ['--quiet', '--connect', uri, COMMAND], settings);
    let said = '';
    child.stderr.on('data', (chunk) => {
      said = `${said}${chunk}`.slice(-500);
    });
    createInterface({ input: child.stdout }).on('line', (line) => {
      const [, name, what] = EVENT.exec(line) ?? [];
      if (name && what) onEvent({ name, what });
      else if (line.includes('://')) onEvent();
    });
    const [code] = await once(child, 'close').catch((error: unknown) => {
      if (!signal.aborted) throw error;
      return [0];
    });
    // It also exits with 1, and says nothing, if there was no event.
    if (code !== 0 && (code !== 1 || said.trim())) throw new Error(`virsh: ${said.trim() || "it didn't end in time"}`);
  }
}
