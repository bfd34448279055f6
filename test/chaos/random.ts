/** A seeded source of choices. The seed fixes what is tried, though not how the processes are scheduled. */
export function seededRandom(seed) {
  let state = seed >>> 0;
  const fraction = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (limit) => Math.floor(fraction() * limit);
  return { below, pick: (choices) => choices[below(choices.length)] };
}
