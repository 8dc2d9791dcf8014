import { randomUUID } from 'node:crypto';
import { runProgram } from '../system/run-program.ts';
import { type Domain, isOff } from './domain.ts';
import { type Metadata, metadataEntry, NAMESPACES, prefixOf, readMetadata } from './metadata.ts';
import { withTemporaryFiles } from './temporary-files.ts';
import { type Element, formatXml, parseXml, textAt } from './xml.ts';

const TIMEOUT_MS = 60_000;
/** Linux limits one argument to 128 KiB. */
const DOMAINS_PER_RUN = 400;
const UUIDS = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gm;
const DESCRIPTION = /^(.+) \((.+)\)\s+(<domain[\s\S]+<\/domain>)\s+(.+) \((.+)\)$/;

/** One libvirt daemon, for the length of one call to the driver. */
export class Virsh {
  readonly #uri: string;
  readonly #signal: AbortSignal | undefined;

  constructor(uri: string, signal?: AbortSignal) {
    this.#uri = uri;
    this.#signal = signal;
  }

  /** virsh takes several words as they are. It splits a single word into commands, so that may hold only UUIDs. */
  run(words: readonly string[], timeoutMs = TIMEOUT_MS): Promise<string> {
    return runProgram('virsh', ['--quiet', '--connect', this.#uri, ...words], { signal: this.#signal, timeoutMs });
  }

  async uuids(which: '--all' | '--transient'): Promise<string[]> {
    return (await this.run(['list', which, '--uuid'])).match(UUIDS) ?? [];
  }

  async domains(): Promise<Domain[]> {
    const uuids = await this.uuids('--all');
    const domains: Domain[] = [];
    while (uuids.length > 0) domains.push(...(await this.#describe(uuids.splice(0, DOMAINS_PER_RUN))));
    return domains;
  }

  async domain(uuid: string): Promise<Domain | undefined> {
    return (await this.#describe(uuid.toLowerCase().match(UUIDS) ?? []))[0];
  }

  /** The domain whose label has this uid. Unless it was adopted, that is its UUID too. */
  async find(uid: string): Promise<Domain | undefined> {
    const likely = await this.domain(uid);
    return likely?.label?.uid === uid ? likely : (await this.domains()).find(({ label }) => label?.uid === uid);
  }

  /** Has the passwords too, which a new definition would otherwise lose. */
  async xmlOf(uuid: string, ...flags: string[]): Promise<Element> {
    return parseXml(await this.run(['dumpxml', uuid, '--security-info', ...flags]));
  }

  async define(xml: Element): Promise<void> {
    await withTemporaryFiles({ xml: formatXml(xml) }, (folder) => this.run(['define', `${folder}/xml`]));
  }

  /** Sets or removes it, in the definition and in the running domain. */
  async store<Key extends keyof Metadata>(domain: Domain, key: Key, value: Metadata[Key]): Promise<void> {
    const entry = value && formatXml(metadataEntry(key, domain.uuid, value));
    const change = entry ? ['--key', prefixOf(key), '--set', entry] : ['--remove'];
    const words = ['metadata', domain.uuid, '--uri', NAMESPACES[key], ...change, '--config'];
    if (isOff(domain) || !(await this.#unlessOff(domain, [...words, '--live']))) await this.run(words);
  }

  async destroy(domain: Domain): Promise<void> {
    await this.#unlessOff(domain, ['destroy', domain.uuid]);
  }

  /** The size in bytes that the guest sees. */
  async capacityOf({ uuid }: Domain, target: string): Promise<number> {
    const [, bytes] = /^Capacity:\s+(\d+)$/m.exec(await this.run(['domblkinfo', uuid, '--device', target])) ?? [];
    if (!bytes) throw new Error(`libvirt gives no size for the disk ${target}`);
    return Number(bytes);
  }

  /** A guest may power off at any time. The daemon's messages are in its own language, so this asks for the state. */
  async #unlessOff({ uuid }: Domain, words: readonly string[]): Promise<boolean> {
    try {
      await this.run(words);
      return true;
    } catch (error) {
      const now = await this.domain(uuid);
      if (now && !isOff(now)) throw error;
      return false;
    }
  }

  async #describe(uuids: readonly string[]): Promise<Domain[]> {
    const separator = randomUUID();
    const commands = uuids.map((id) => `domstate --reason ${id}; dumpxml ${id}; domstate --reason ${id}`);
    // virsh goes on after an error. The last command tells a domain that has vanished from one that couldn't be read.
    const output = await this.run([[...commands, 'list --all --uuid'].join(`; echo ${separator}; `)]);
    const parts = output.split(separator).map((part) => part.trim());
    return uuids.flatMap((uuid, index): Domain[] => {
      const [, firstState = '', firstReason = '', text, lastState = '', lastReason = ''] =
        DESCRIPTION.exec(parts[index] ?? '') ?? [];
      if (!text && parts.at(-1)?.includes(uuid)) throw new Error(`libvirt didn't describe the domain ${uuid}`);
      if (!text) return [];
      // The reason why it is off means something only with the mark of that moment, so it must be off before and after.
      const [state, reason] = isOff({ state: lastState }) ? [firstState, firstReason] : [lastState, lastReason];
      return [parseDomain(text, { uuid, state, reason })];
    });
  }
}

/** Parsing is most of the cost of a list, which needs only the name and the metadata. libvirt writes those first. */
function parseDomain(text: string, status: Pick<Domain, 'uuid' | 'state' | 'reason'>): Domain {
  const [start = ''] = /^.*\n {2}<\/metadata>/s.exec(text) ?? /^.*?<\/uuid>/s.exec(text) ?? [];
  const head = parseXml(`${start}</domain>`);
  let whole: Element | undefined;
  return {
    ...status,
    ...readMetadata(head),
    name: textAt(head, 'name'),
    get xml(): Element {
      whole ??= parseXml(text);
      return whole;
    },
  };
}
