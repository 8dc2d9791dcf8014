// Values as people type them, in flags and forms. On the topics a time is always a number, and a switch a boolean.

export interface ValueText<Value> {
  /** It completes "must be". */
  readonly expected: string;
  /** Returns undefined if the text is no such value. */
  read(text: string): Value | undefined;
  write(value: Value): string;
}

const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const TIME_PART =
  /(\d+(?:\.\d+)?) ?(ms|w(?:eeks?)?|d(?:ays?)?|h(?:rs?|ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?/g;
const MILLISECONDS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const WEEK_MS = 604_800_000;

/** Drops the noise of binary fractions, as in 0.07 × 100. */
function rounded(value: number): number {
  return Number(value.toPrecision(15));
}

export const NUMBER: ValueText<number> = {
  expected: 'a number, such as 4 or 1.5',
  read: (text) => (DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined),
  write: String,
};

export function wholeNumberText(min: number, max?: number): ValueText<number> {
  return {
    expected: `a whole number from ${min}${max === undefined ? '' : ` to ${max}`}`,
    read(text) {
      const number = NUMBER.read(text) ?? Number.NaN;
      return Number.isSafeInteger(number) && number >= min && number <= (max ?? number) ? number : undefined;
    },
    write: String,
  };
}

export const AMOUNT = wholeNumberText(0);

/** A number without a unit counts in the unit of the value, which has `unitMs` milliseconds. */
function durationIn(unitMs: number, examples: string): ValueText<number> {
  return {
    expected: `a time such as ${examples}`,
    read(text) {
      if (/^\d/.test(text) && NUMBER.read(text) !== undefined) return Number(text);
      let sumMs = 0;
      const rest = text.toLowerCase().replace(TIME_PART, (_, number: string, unit: string) => {
        sumMs += Number(number) * (MILLISECONDS[unit] ?? MILLISECONDS[unit.charAt(0)] ?? WEEK_MS);
        return '';
      });
      return text !== '' && rest === '' ? rounded(sumMs / unitMs) : undefined;
    },
    write(value) {
      let restMs = rounded(value * unitMs);
      const parts = Object.entries(MILLISECONDS).map(([unit, size]) => {
        const count = size === 1 ? restMs : Math.floor(restMs / size);
        restMs = rounded(restMs - count * size);
        return count > 0 ? `${count}${unit}` : '';
      });
      return parts.join('') || '0s';
    },
  };
}

/** In seconds. */
export const DURATION = durationIn(1000, '90s, 10m, 1h30m or 2d');
export const DURATION_MS = durationIn(1, '500ms or 2s');

/** A bare 80 is refused: it would mean 8,000%. */
export const SHARE: ValueText<number> = {
  expected: 'a share such as 80% or 0.8',
  read(text) {
    const isPercent = text.endsWith('%');
    const number = NUMBER.read(isPercent ? text.slice(0, -1).trim() : text);
    if (number === undefined) return undefined;
    if (isPercent) return rounded(number / 100);
    return number <= 1 ? number : undefined;
  },
  write: (share) => `${rounded(100 * share)}%`,
};

export const SWITCH: ValueText<boolean> = {
  expected: 'yes or no',
  read: (text) => (/^(?:yes|on|true)$/i.test(text) ? true : /^(?:no|off|false)$/i.test(text) ? false : undefined),
  write: (value) => (value ? 'yes' : 'no'),
};

/** Whether the text says that there is to be no value, such as no limit. */
export function meansNone(text: string): boolean {
  return /^(?:none|never|unlimited|no limit|no|off)$/i.test(text);
}
