import { computed, effect, signal } from '@preact/signals';

const KEY = 'berth.theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const system = signal(systemIsDark.matches ? 'dark' : 'light');
systemIsDark.addEventListener('change', ({ matches }) => {
  system.value = matches ? 'dark' : 'light';
});
const chosen = signal(localStorage.getItem(KEY));

export const theme = computed(() => chosen.value ?? system.value);
export const otherTheme = computed(() => (theme.value === 'dark' ? 'light' : 'dark'));

effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

/** Switching to the system's current theme clears the choice, so that the page follows the system again. */
export function switchTheme(): void {
  chosen.value = otherTheme.value === system.value ? null : otherTheme.value;
  if (chosen.value === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, chosen.value);
}

/** Resolves a CSS variable to a colour in the current theme. A canvas can't use CSS variables. */
export function colourOf(variable: string): string {
  const element = document.head.appendChild(document.createElement('meta'));
  element.style.color = `var(--${variable})`;
  const { color } = getComputedStyle(element);
  element.remove();
  return color;
}
