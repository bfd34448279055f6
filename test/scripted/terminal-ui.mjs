// The terminal side of the scripted agent: an input line, dialogs and status reports, with the real agents' hazards.
const keyPattern = /\x1b\[200~[\s\S]*?\x1b\[201~|\x1b\[[0-?]*[ -/]*[@-~]|[^\x00-\x1f\x7f]+|[\s\S]/g;
const [escapeKey, ctrlC, ctrlU, up, down, shiftEnter] = ["\x1b", "\x03", "\x15", "\x1b[A", "\x1b[B", "\x1b[13;2u"];

export const print = (text) => process.stdout.write(text);

export class Ui {
  /** Set to take the keyboard over. */
  rawListener;
  #draft = "";
  #dialog;
  #unread = "";

  /** `on` has `submit(text)`, `interrupt()` and `quit()`. */
  constructor(on, { reports }) {
    this.on = on;
    this.reports = reports;
    process.stdin.setRawMode(true).setEncoding("utf8");
    process.stdin.on("data", (data) => this.#read(data)).on("end", () => process.exit(129));
    print("\x1b[?2004h");
  }

  report(state, { kind, id, message } = {}) {
    const fields = { state, app: "scripted", kind, id, msg: message && Buffer.from(message).toString("base64") };
    const pairs = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
    if (this.reports) print(`\x1b]7501;${pairs.join(":")}\x1b\\`);
  }

  showInput() {
    print(`\r\x1b[Kready> ${this.#draft}`);
  }

  /** Resolves to the chosen option, to text typed where `freeText` allows it, or to undefined for Esc. */
  choose(question, options, { freeText = false, ...report }) {
    return new Promise((resolve) => {
      this.#dialog = { options, freeText, selected: 0, typed: "", resolve };
      print(`${question}\n`);
      this.#drawOptions();
      this.report("blocked", report);
    });
  }

  #read(data) {
    if (this.rawListener) return this.rawListener(data);
    const text = this.#unread + data;
    const isCut = text.lastIndexOf("\x1b[200~") > text.lastIndexOf("\x1b[201~") || /\x1b\[[\d;]*$/.test(text);
    this.#unread = isCut ? text : "";
    for (const [key] of isCut ? [] : text.matchAll(keyPattern)) {
      const typed = key.startsWith("\x1b[200~") ? key.slice(6, -6) : key >= " " && key !== "\x7f" ? key : undefined;
      if (this.#dialog) this.#dialogKey(key, typed);
      else this.#inputKey(key, typed);
    }
  }

  #inputKey(key, typed) {
    const draft = this.#draft;
    if (typed !== undefined || key === shiftEnter) {
      this.#draft += typed ?? "\n";
      print(typed ?? "\n");
    } else if (key === "\x7f" || key === ctrlU || (key === ctrlC && draft)) {
      this.#draft = key === "\x7f" ? [...draft].slice(0, -1).join("") : "";
      this.showInput();
    } else if (key === "\r" && draft) {
      this.#draft = "";
      print("\n");
      this.on.submit(draft);
    } else if (key === escapeKey) this.on.interrupt();
    else if (key === ctrlC) this.on.quit();
  }

  /** As in most real agents, a paste is dropped and Enter takes the selected option, which at first is "Yes". */
  #dialogKey(key, typed) {
    const dialog = this.#dialog;
    const numbered = /^\d$/.test(key) && !dialog.typed && dialog.options[Number(key) - 1];
    if (numbered) this.#closeDialog(numbered);
    else if (key === "\r") this.#closeDialog(dialog.typed || dialog.options[dialog.selected]);
    else if (key === escapeKey || key === ctrlC) this.#closeDialog(undefined);
    else if (key === up || key === down) {
      dialog.selected = Math.max(0, Math.min(dialog.options.length - 1, dialog.selected + (key === up ? -1 : 1)));
      print(`\r\x1b[${dialog.options.length}A`);
      this.#drawOptions();
    } else if (dialog.freeText && typed) {
      dialog.typed += typed;
      print(typed);
    }
  }

  #drawOptions() {
    const { options, selected } = this.#dialog;
    print(options.map((label, index) => `\x1b[K${index === selected ? "❯" : " "} ${index + 1}. ${label}\n`).join(""));
  }

  #closeDialog(choice) {
    const { options, resolve } = this.#dialog;
    this.#dialog = undefined;
    print(`\r\x1b[${options.length + 1}A\x1b[J`);
    resolve(choice);
  }
}
