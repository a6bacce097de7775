// `Math.min` and `Math.max` branch, which costs most where the answer is a coin toss. These take integers that differ by
// less than 2^31. They are constants because V8 checks, at each inlined call, that a declared function is still the same.

export const lesser = (a: number, b: number): number => (a + ((b - a) & ((b - a) >> 31))) | 0

export const greater = (a: number, b: number): number => (b - ((b - a) & ((b - a) >> 31))) | 0
