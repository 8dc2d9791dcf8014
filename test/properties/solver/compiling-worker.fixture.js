// A worker that returns while V8 is still optimizing one of its functions, which reads many boxed constants.
const names = Array.from({ length: 700 }, (_, index) => `box${index}`);
const boxes = names.map((name, index) => `const ${name} = { x: ${index}.5 };`).join('');
const sum = new Function(`${boxes} return (start) => start + ${names.map((name) => `${name}.x`).join('+')};`)();

export function warmUp() {
  for (let call = 0; call < 1000; call++) sum(call);
}
