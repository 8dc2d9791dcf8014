import { DOMImplementation, DOMParser, type Element, onWarningStopParsing, XMLSerializer } from '@xmldom/xmldom';

export type { Element };

type Attributes = Readonly<Record<string, string | number | undefined>>;

const factory = new DOMImplementation().createDocument(null, '');

export function parseXml(text: string): Element {
  // libvirt prints this character as it is, and the parser would take it for a wrong encoding.
  const escaped = text.replaceAll('\ufffd', '&#xFFFD;');
  const document = new DOMParser({ onError: onWarningStopParsing }).parseFromString(escaped, 'text/xml');
  if (document.doctype) throw new Error('a DOCTYPE is not allowed');
  return document.documentElement as Element;
}

export function formatXml(root: Element): string {
  return new XMLSerializer().serializeToString(root);
}

export function element(name: string, attributes: Attributes = {}, ...content: Array<Element | string>): Element {
  const created = factory.createElement(name);
  setAttributes(created, attributes);
  for (const each of content) created.appendChild(typeof each === 'string' ? factory.createTextNode(each) : each);
  return created;
}

/** Removes those that are undefined. */
export function setAttributes(target: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) target.removeAttribute(name);
    else target.setAttribute(name, String(value));
  }
}

export function childrenOf(parent: Element): Element[] {
  return [...parent.childNodes].filter((node): node is Element => node.nodeType === node.ELEMENT_NODE);
}

/** The elements at a path such as `devices/disk`. */
export function findAll(root: Element, path: string): Element[] {
  const step = (parents: Element[], name: string): Element[] =>
    parents.flatMap(childrenOf).filter(({ tagName }) => tagName === name);
  return path.split('/').reduce(step, [root]);
}

export function attributeAt(root: Element, path: string, name: string): string | undefined {
  return findAll(root, path)[0]?.getAttribute(name) ?? undefined;
}

export function textAt(root: Element, path: string): string {
  return findAll(root, path)[0]?.textContent ?? '';
}

export function remove(elements: readonly Element[]): void {
  for (const each of elements) each.parentNode?.removeChild(each);
}

/** Replaces all that is at the path, and creates the parents that the new elements need. */
export function replaceAt(root: Element, path: string, ...elements: Element[]): void {
  remove(findAll(root, path));
  for (const each of elements) path.split('/').slice(0, -1).reduce(childOrNew, root).appendChild(each);
}

export function childOrNew(parent: Element, name: string): Element {
  return findAll(parent, name)[0] ?? (parent.appendChild(element(name)) as Element);
}
