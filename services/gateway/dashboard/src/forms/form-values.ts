import { parseJson } from '@berth/api';

/** Returns the values of the submitted form, and keeps the browser from loading a new page. */
export function submittedValues(event: SubmitEvent): FormValues {
  event.preventDefault();
  return new FormValues(event.currentTarget as HTMLFormElement);
}

/** Reads the values of a form. An empty field is undefined, so it is left out of the JSON message. */
export class FormValues {
  readonly #form: FormData;

  constructor(form: HTMLFormElement) {
    this.#form = new FormData(form);
  }

  text(name: string): string | undefined {
    return String(this.#form.get(name) ?? '').trim() || undefined;
  }

  number(name: string, factor = 1): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text) * factor;
  }

  list(name: string, separator = ','): string[] | undefined {
    return this.text(name)
      ?.split(separator)
      .map((item) => item.trim())
      .filter(Boolean);
  }

  /** Reads one name per line, because a name may contain commas. */
  lines(name: string): string[] | undefined {
    return this.list(name, '\n');
  }

  json(name: string, label: string): unknown {
    try {
      return parseJson(this.text(name) ?? 'null') ?? undefined;
    } catch (error) {
      throw new Error(`${label} must be JSON: ${(error as Error).message}`);
    }
  }

  /** Reads a `TimeField`, which is in the browser's time zone. */
  time(name: string): string | undefined {
    const text = this.text(name);
    return text && new Date(text).toISOString();
  }

  /** Reads text such as "VCPU=4, GPU=2". The cell validates the amounts. */
  amounts(name: string, label: string): Record<string, number> {
    const pairs = (this.list(name) ?? []).map((pair) => {
      const [, resourceClass, amount] = /^(.+?)\s*=\s*(\d+)$/.exec(pair) ?? [];
      if (!resourceClass) throw new Error(`write ${label} as CLASS=AMOUNT, such as GPU=2, not "${pair}"`);
      return [resourceClass, Number(amount)];
    });
    return Object.fromEntries(pairs);
  }

  /** Reads the fields of `ResourceFields`. */
  resources(): Record<string, number | undefined> {
    return {
      VCPU: this.number('cpus'),
      MEMORY_MB: this.number('memory', 1024),
      DISK_GB: this.number('disk'),
      ...this.amounts('otherResources', 'other resources'),
    };
  }
}
