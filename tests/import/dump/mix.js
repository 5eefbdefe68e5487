// A hot function with a loop, branches, a call and floats, for V8 to compile.
function mix(table, rounds, step) {
  let low = 1, high = 7, scale = 0.25;
  for (let round = 0; round < rounds; round++) {
    const item = table[round & 3];
    if (item > 2) low = (low + step(item)) | 0;
    else high = (Math.imul(high, 17) ^ low) >> (item & 3);
    scale = scale / 2 + item;
  }
  return low + high + scale;
}

const table = new Int32Array([4, 1, 3, 2]);
const steps = [(x) => x + 2, (x) => x ^ 9, (x) => x * 5];
for (let run = 0; run < 30000; run++) mix(table, 12, steps[run % 3]);
