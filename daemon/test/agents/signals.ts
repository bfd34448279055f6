export const rule = "─".repeat(60);

/** A screen from its text, in which `▮` marks the cursor. */
export function screenOf(text, more = {}) {
  const rows = text.split("\n");
  const row = Math.max(
    0,
    rows.findIndex((line) => line.includes("▮")),
  );
  return {
    lines: rows.map((line) => line.replace("▮", "").trimEnd()),
    cursor: { row, column: Math.max(0, rows[row].indexOf("▮")) },
    bracketedPaste: true,
    childInForeground: false,
    ...more,
  };
}

/** Feeds signals to a behaviour one at a time, as the terminal driver does. Each method gives the new reading. */
export class Terminal {
  signals = { now: 0, startedAt: 0, resumed: false, partReports: {}, quiet: true, draftLength: 0, notes: {} };

  constructor(behaviour, definition = {}) {
    Object.assign(this, { behaviour, definition });
  }

  report(state, fields = {}) {
    return this.change((at) => ({ report: { state, ...fields, at } }));
  }

  output() {
    return this.change(() => ({ quiet: false }));
  }

  draw(text, { quiet = true, ...more } = {}) {
    return this.change((at) => ({ quiet, screen: { ...screenOf(text, more), at } }));
  }

  note(notes) {
    return this.change(() => ({ notes }));
  }

  wait(ms) {
    return this.change((at) => ({ now: at + ms }));
  }

  get hasDraft() {
    return this.behaviour.hasDraft(this.signals);
  }

  /** The keys for a decision on the open request, without the pauses. */
  answer(decision, request = this.signals.previous.waitingFor) {
    const steps = this.behaviour.answerKeys(decision, request, this.signals);
    return steps?.filter((step) => typeof step === "string").join("");
  }

  change(fields) {
    const now = this.signals.now + 10;
    const signals = { ...this.signals, now, ...fields(now) };
    this.signals = { ...signals, previous: this.behaviour.readState(signals, this.definition) ?? signals.previous };
    return this.signals.previous;
  }
}
