/**
 * With an id of its own, a prompt can be sent again after a lost connection and is queued once. It need
 * only be unique, and loading `crypto` for it would add a sixth to the time of `send`.
 */
export function newPromptId(): string {
  const random = (): string =>
    Math.floor(Math.random() * 2 ** 48)
      .toString(16)
      .padStart(12, "0");
  return `${random()}-${random()}`;
}
