import {
  AMOUNT,
  formatList,
  isSized,
  meansNone,
  parseJson,
  type Resources,
  readSize,
  type ValueText,
} from '@berth/api';
import { isUrlSafeName } from '../browser/location.ts';
import { isDictionary } from './merge-patch.ts';

export const MAX_NAMES = 10_000;

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** The classes that `ResourceFields` has a field for, by the field's name. */
export const MAIN_CLASSES = { cpus: 'VCPU', memory: 'MEMORY_MB', disk: 'DISK_GB' } as const;

/** Returns the values of the submitted form, and keeps the browser from loading a new page. */
export function submittedValues(event: SubmitEvent): FormValues {
  event.preventDefault();
  return new FormValues(event.currentTarget as HTMLFormElement);
}

/** Commas, semicolons and white space separate names, and `h[01-20]` is a range. Double quotes keep a name as it is. */
export function namesIn(text: string): string[] {
  const names = new Set<string>();
  for (const [word, quoted] of text.matchAll(/"([^"\r\n]+)"|[^\s,;]+/g)) {
    for (const name of quoted === undefined ? expanded(word) : [quoted])
      if (names.add(name).size > MAX_NAMES) return [...names];
  }
  return [...names];
}

function* expanded(word: string): Iterable<string> {
  const [, before, first, last, after = ''] = /^(.*?)\[(\d{1,9})-(\d{1,9})\](.*)$/.exec(word) ?? [];
  if (first === undefined || Number(first) > Number(last)) return yield word;
  for (let number = Number(first); number <= Number(last); number++)
    for (const rest of expanded(after)) yield before + String(number).padStart(first.length, '0') + rest;
}

export function textOfNames(names: readonly string[]): string {
  return names.map((name) => (/[\s,;[]/.test(name) ? `"${name}"` : name)).join(', ');
}

/**
 * Reads the values of a form. An empty field is undefined, so it is left out of the JSON message. Text that can't be
 * read gets the focus, and an error that names its field.
 */
export class FormValues {
  readonly #form: HTMLFormElement;

  constructor(form: HTMLFormElement) {
    this.#form = form;
    for (const control of form.querySelectorAll('[aria-invalid]')) control.removeAttribute('aria-invalid');
  }

  /** `problem` continues the field's label. */
  refuse(field: string | Control, problem: string): never {
    const control = typeof field === 'string' ? this.#controls(field)[0] : field;
    control?.setAttribute('aria-invalid', 'true');
    control?.focus();
    throw new Error(`${control?.ariaLabel ?? control?.labels?.[0]?.textContent} ${problem}`);
  }

  text(name: string): string | undefined {
    return this.#controls(name)[0]?.value.trim() || undefined;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
  }

  value<Value>(name: string, form: ValueText<Value>): Value | undefined {
    const [control] = this.#controls(name);
    return control?.value.trim() ? this.#read(control, form) : undefined;
  }

  /** For a limit or the like, which "none" removes as an empty field does. A name that the form showed stays a name. */
  valueOrNone<Value>(name: string, form: ValueText<Value>): Value | undefined {
    const text = this.text(name) ?? '';
    const wasShown = (this.#controls(name)[0] as HTMLInputElement | undefined)?.defaultValue === text;
    const isNone = form.read(text) === undefined ? meansNone(text) : /^none$/i.test(text) && !wasShown;
    return isNone ? undefined : this.value(name, form);
  }

  names(name: string): string[] {
    const names = namesIn(this.text(name) ?? '');
    return names.length > MAX_NAMES ? this.refuse(name, `has more than ${MAX_NAMES} names`) : names;
  }

  /** In lower case, as the cell stores them. */
  capabilities(name: string): string[] {
    return namesIn(this.text(name)?.toLowerCase() ?? '');
  }

  /** The name of something that is about to be made, and must be able to have a page. */
  newName(name: string): string {
    return this.#checkNew(name, [this.text(name) ?? []].flat())[0] as string;
  }

  newNames(name: string): string[] {
    return this.#checkNew(name, this.names(name));
  }

  jsonObject(name: string, example: string): object {
    try {
      const value = parseJson(this.text(name) ?? '{}');
      if (isDictionary(value)) return value;
    } catch {
      // The parser's words differ between browsers, and the example says more.
    }
    return this.refuse(name, `must be one JSON object, with its names in double quotes, such as ${example}`);
  }

  /** Reads a `TimeField`, which is in the browser's time zone. */
  time(name: string): string | undefined {
    const text = this.text(name);
    return text && new Date(text).toISOString();
  }

  /** Reads a `PairsField`. `normalize` gives a key as the cell stores it. */
  pairs<Value>(name: string, form: ValueText<Value>, normalize = (key: string): string => key): Record<string, Value> {
    const pairs = new Map<string, Value>();
    const valueControls = this.#controls(`${name}.value`);
    for (const [index, control] of this.#controls(`${name}.key`).entries()) {
      const [key, valueControl] = [normalize(control.value.trim()), valueControls[index] as Control];
      if (key === '' && valueControl.value.trim() === '') continue;
      if (key === '') this.refuse(control, 'is empty');
      if (pairs.has(key)) this.refuse(control, `repeats ${key}`);
      pairs.set(key, this.#read(valueControl, form));
    }
    return Object.fromEntries(pairs);
  }

  /** Reads text such as "VCPU=4, MEMORY_MB=8G". */
  amounts(name: string): Resources {
    const amounts = new Map<string, number>();
    const text = this.text(name) ?? '';
    for (const pair of meansNone(text) ? [] : text.split(/[,;]/).filter((each) => each.trim())) {
      const [, key, amount = ''] = /^\s*([^=]+?)\s*=\s*([^=]+?)\s*$/.exec(pair) ?? [];
      if (!key) this.refuse(name, `must be CLASS=AMOUNT, with commas between, such as VCPU=8, MEMORY_MB=16G`);
      const resourceClass = key.toUpperCase();
      if (amounts.has(resourceClass)) this.refuse(name, `repeats ${resourceClass}`);
      const read = amountOf(resourceClass, amount);
      amounts.set(
        resourceClass,
        typeof read === 'number' ? read : this.refuse(name, `has ${resourceClass}, which ${read.problem}`),
      );
    }
    return Object.fromEntries(amounts);
  }

  /** Reads `ResourceFields`, and leaves out the amounts of 0. */
  resources(): Resources {
    const others = this.amounts('otherResources');
    const main = Object.entries(MAIN_CLASSES).map(([name, resourceClass]) => {
      if (Object.hasOwn(others, resourceClass))
        this.refuse('otherResources', `has ${resourceClass}, which has a field of its own`);
      const text = this.text(name) ?? '0';
      const read = amountOf(resourceClass, isSized(resourceClass) && /\d$/.test(text) ? `${text}G` : text);
      return [resourceClass, typeof read === 'number' ? read : this.refuse(name, read.problem)] as const;
    });
    return Object.fromEntries([...main, ...Object.entries(others)].filter(([, amount]) => amount > 0));
  }

  #controls(name: string): Control[] {
    return [...this.#form.querySelectorAll<Control>(`[name="${name}"]`)];
  }

  #read<Value>(control: Control, form: ValueText<Value>): Value {
    return form.read(control.value.trim()) ?? this.refuse(control, `must be ${form.expected}`);
  }

  #checkNew(field: string, names: string[]): string[] {
    if (names.length === 0) this.refuse(field, 'is empty');
    const unsafe = names.filter((name) => !isUrlSafeName(name));
    if (unsafe.length > 0)
      this.refuse(
        field,
        `can't be ${formatList(
          unsafe.map((name) => `"${name}"`),
          'or',
        )}, which a URL can't hold`,
      );
    return names;
  }
}

/** A class that measures bytes also takes a size. */
function amountOf(resourceClass: string, text: string): number | { readonly problem: string } {
  if (isSized(resourceClass) && /\D/.test(text)) return readSize(resourceClass, text, { roundsDown: true });
  const hint = /\d ?[MGTP]i?B?$/i.test(text) ? '; only MEMORY_MB and DISK_GB take a size' : '';
  return AMOUNT.read(text) ?? { problem: `must be ${AMOUNT.expected}${hint}` };
}
