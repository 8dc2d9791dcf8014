import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { quote } from '@berth/api';
import { BadInput } from './command.ts';

/** After a dollar sign, it is a script's own variable. */
const PLACEHOLDER = /(?<!\$)\{host\}/;
const WHOLE_PLACEHOLDERS = ['{host}', '{}'];
/** Neither a shell nor a program that reads flags takes such a name for anything else. */
const PLAIN_NAME = /^\w[\w.@:+/-]*$/;
const DIGEST_LENGTH = 16;

/** The command that `berth maintain` runs for each host. */
export class HostCommand {
  readonly #words: readonly string[];

  /** One word with spaces in it is a script for the shell. */
  constructor(words: readonly string[]) {
    const [first = ''] = words;
    if (first.trim() === '')
      throw new BadInput('Give the command after --, as in: berth maintain h1 -- ./patch.sh {host}');
    const isScript = words.length === 1 && /\s/.test(first);
    this.#words = isScript ? ['sh', '-c', first] : words;
    const script = this.#words.find((word) => word !== '{}' && word.split(/\s/).includes('{}'));
    if (script !== undefined)
      throw new BadInput(`{} is the host only as a whole argument. Write {host} in ${quote(script)}.`);
  }

  /** It tells one run's command from another's without storing it, as it may hold a secret. */
  get digest(): string {
    return hash('sha256', JSON.stringify(this.#words)).slice(0, DIGEST_LENGTH);
  }

  /** Throws if the name would be part of a longer argument, where a shell could read it as more than a name. */
  wordsFor(host: string): string[] {
    return this.#words.map((word) => {
      const isWhole = WHOLE_PLACEHOLDERS.includes(word);
      if (!isWhole && !PLACEHOLDER.test(word)) return word;
      if (isWhole ? host.startsWith('-') : !PLAIN_NAME.test(host))
        throw new BadInput(`The name ${quote(host)} could be misread in ${word}. Use the variable BERTH_PROVIDER.`);
      return isWhole ? host : word.split(PLACEHOLDER).join(host);
    });
  }

  /** Resolves to why it failed, or to undefined. With `keepsStdout`, its output goes to standard error. */
  async run(host: string, keepsStdout = false): Promise<string | undefined> {
    const [program = '', ...rest] = this.wordsFor(host);
    const env = { ...process.env, BERTH_PROVIDER: host };
    try {
      const child = spawn(program, rest, {
        env,
        stdio: ['ignore', keepsStdout ? process.stderr : 'inherit', 'inherit'],
      });
      const [code, signal] = await once(child, 'exit');
      if (code === 0) return undefined;
      return signal ? `the command was ended by ${signal}` : `the command exited with ${code}`;
    } catch (error) {
      return `${quote(program)} could not be run (${(error as NodeJS.ErrnoException).code})`;
    }
  }
}
