// What the agent stores in a domain's metadata. libvirt sets each namespace by itself, so a mark never undoes a label.
import { z } from 'zod';
import { type Label, labelSchema } from '../driver/driver.ts';
import { childOrNew, childrenOf, type Element, element, findAll, remove, textAt } from './xml.ts';

const markSchema = z.discriminatedUnion('kind', [
  /** If it is off, the agent did that. If it still runs after `until`, the stop was given up. */
  z.object({ kind: z.literal('stopping'), until: z.number() }),
  /**
   * A migration to this host is not complete, nor is the disk at `copy`. With `isNew`, it was not defined here before.
   */
  z.object({ kind: z.literal('arriving'), copy: z.string().optional(), isNew: z.boolean().optional() }),
  /** An adopted domain that has lost its label. Only that instance may use the definition again, when it returns. */
  z.object({ kind: z.literal('released'), uid: z.string() }),
]);
export type Mark = z.output<typeof markSchema>;

export interface Metadata {
  readonly label?: Label;
  readonly mark?: Mark;
}

export const NAMESPACES = { label: 'urn:berth:label:1', mark: 'urn:berth:mark:1' };

export function readMetadata(xml: Element): Metadata {
  const read = <Value>(key: keyof Metadata, schema: z.ZodType<Value>): Value | undefined => {
    // A clone of a domain has its metadata too, but another UUID.
    const found = entriesOf(xml, key).find((each) => each.getAttribute('domain') === textAt(xml, 'uuid'));
    try {
      return found && schema.parse(JSON.parse(found.textContent ?? ''));
    } catch (cause) {
      throw new Error(`the ${key} of the domain ${textAt(xml, 'name')} can't be read`, { cause });
    }
  };
  return { label: read('label', labelSchema), mark: read('mark', markSchema) };
}

export function writeMetadata(xml: Element, metadata: Metadata): void {
  for (const key of ['label', 'mark'] as const) {
    remove(entriesOf(xml, key));
    const value = metadata[key];
    if (!value) continue;
    const entry = metadataEntry(`${prefixOf(key)}:${key}`, textAt(xml, 'uuid'), value);
    entry.setAttribute(`xmlns:${prefixOf(key)}`, NAMESPACES[key]);
    childOrNew(xml, 'metadata').appendChild(entry);
  }
}

export function prefixOf(key: keyof Metadata): string {
  return `berth-${key}`;
}

export function metadataEntry(name: string, uuid: string, value: Label | Mark): Element {
  // XML can't hold every character that a name can.
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return element(name, { domain: uuid }, JSON.stringify(value).replace(/[^ -~]/g, escaped));
}

function entriesOf(xml: Element, key: keyof Metadata): Element[] {
  const entries = findAll(xml, 'metadata').flatMap(childrenOf);
  return entries.filter((each) => each.getAttribute(`xmlns:${each.tagName.split(':')[0]}`) === NAMESPACES[key]);
}
