const modeChange = /\x1b\[\?([\d;]+)([hl])/g;
const onByDefault = new Set([7, 25]);
const alternateScreens = new Set([47, 1047, 1049]);
const keyboardChange = /\x1b\[[>=][\d;]*u/;
const resetKeyboard = "\x1b[<99u\x1b[=0;1u";

/** Each is undone only if it was done, because a reset would also wipe what the user's own shell has set. */
const settings: [done: RegExp, undo: string][] = [
  [keyboardChange, resetKeyboard],
  [/\x1b\[>4;\d+m/, "\x1b[>4m"], // modifyOtherKeys
  [/\x1b=/, "\x1b>"], // keypad
  [/\x1b\[\d+ q/, "\x1b[0 q"], // cursor shape
  [/\x1b\[[\d;]+r/, "\x1b7\x1b[r\x1b8"], // scrolling region, whose reset moves the cursor
  [/\x1b\[4h/, "\x1b[4l"], // insert mode
  [/\x1b[()]0|\x0e/, "\x1b(B\x0f"], // line drawing
  [/\x1b\]8;/, "\x1b]8;;\x07"], // an open hyperlink
  [/\x1b\]9;4;/, "\x1b]9;4;0\x07"], // progress bar
  [/\x1b\]4;/, "\x1b]104\x07"], // palette
  [/\x1b\]10;/, "\x1b]110\x07"],
  [/\x1b\]11;/, "\x1b]111\x07"],
  [/\x1b\]12;/, "\x1b]112\x07"],
  [/\x1b\]22;/, "\x1b]22;\x07"], // pointer shape
];

/** What an agent's output has changed in the user's terminal, so that it can be undone without the daemon's help. */
export class Trail {
  private readonly modes = new Set<number>();
  private readonly undos = new Set<string>();
  private alternateScreen: number | undefined;

  get onAlternateScreen(): boolean {
    return this.alternateScreen !== undefined;
  }

  /** Sequences arrive whole: the runner sees to that. */
  follow(output: string): void {
    for (const [done, undo] of settings) if (!this.undos.has(undo) && done.test(output)) this.undos.add(undo);
    for (const [, numbers = "", action] of output.matchAll(modeChange)) {
      for (const mode of numbers.split(";").map(Number)) this.set(mode, action === "h");
    }
  }

  /** What puts the terminal back as it was. The trail is then empty. */
  undo(): string {
    const { alternateScreen } = this;
    // Each screen has keyboard flags of its own.
    const keyboard = this.undos.has(resetKeyboard) ? resetKeyboard : "";
    const text = [
      alternateScreen === undefined ? "" : `${keyboard}\x1b[?${alternateScreen}l`,
      ...[...this.modes].map((mode) => `\x1b[?${mode}${onByDefault.has(mode) ? "h" : "l"}`),
      ...this.undos,
      "\x1b[0m",
    ].join("");
    this.modes.clear();
    this.undos.clear();
    this.alternateScreen = undefined;
    return text;
  }

  private set(mode: number, on: boolean): void {
    if (alternateScreens.has(mode)) this.alternateScreen = on ? mode : undefined;
    else if (on === onByDefault.has(mode)) this.modes.delete(mode);
    else this.modes.add(mode);
  }
}
