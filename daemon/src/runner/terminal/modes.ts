import type { IParser } from "@xterm/headless";

type Params = (number | number[])[];

/** DEC private modes that change what a terminal sends or shows, with the default of each. */
const followedModes = new Map<number, boolean>([
  ...[1, 5, 9, 12, 45, 66, 1000, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, 2004, 2031].map(
    (mode): [number, boolean] => [mode, false],
  ),
  [7, true],
  [25, true],
]);
const mouseModes = [9, 1000, 1002, 1003];
const deepestKeyboardStack = 16;

export type ScreenName = "normal" | "alternate";

/** The settings that a program has made, as far as the emulator's own serializer leaves them out. */
export class Modes {
  /** In the order set, which matters where several are for one thing. */
  private changed = new Map<number, boolean>();
  /** The kitty keyboard protocol keeps a stack of flags for each screen. The first entry is its floor. */
  private keyboard: Record<ScreenName, number[]> = { normal: [0], alternate: [0] };
  private modifyOtherKeys = 0;
  private cursorStyle = 0;
  private applicationKeypad = false;

  constructor(
    parser: IParser,
    private readonly screen: () => ScreenName,
  ) {
    // Returning false lets the emulator see the sequence too.
    const watch = (id: Parameters<IParser["registerCsiHandler"]>[0], seen: (numbers: number[]) => void): void => {
      parser.registerCsiHandler(id, (params: Params) => {
        // Not `flat()`, which took a seventh of the time of a flood that hides and shows the cursor.
        seen(params.filter((param) => typeof param === "number"));
        return false;
      });
    };
    const watchEscape = (final: string, seen: () => void): void => {
      parser.registerEscHandler({ final }, () => {
        seen();
        return false;
      });
    };
    watch({ prefix: "?", final: "h" }, (modes) => this.set(modes, true));
    watch({ prefix: "?", final: "l" }, (modes) => this.set(modes, false));
    watch({ prefix: ">", final: "u" }, ([flags = 0]) => this.pushKeyboard(flags));
    watch({ prefix: "<", final: "u" }, ([count]) => this.popKeyboard(count || 1));
    watch({ prefix: "=", final: "u" }, ([flags = 0, how]) => this.changeKeyboard(flags, how));
    watch({ prefix: ">", final: "m" }, ([resource, level = 0]) => {
      if (resource === 4 || !resource) this.modifyOtherKeys = level;
    });
    watch({ intermediates: " ", final: "q" }, ([style = 0]) => {
      this.cursorStyle = style;
    });
    watch({ intermediates: "!", final: "p" }, () => this.softReset());
    watchEscape("=", () => {
      this.applicationKeypad = true;
    });
    watchEscape(">", () => {
      this.applicationKeypad = false;
    });
    watchEscape("c", () => this.reset());
  }

  get keyboardFlags(): number {
    return this.keyboard[this.screen()].at(-1) ?? 0;
  }

  /** Undefined for a mode that is not followed here. */
  isSet(mode: number): boolean | undefined {
    return this.changed.get(mode) ?? followedModes.get(mode);
  }

  /** What brings a fresh terminal's keyboard, on one of its screens, to this one's state. */
  restoreKeyboard(screen: ScreenName): string {
    const [floor, ...pushed] = this.keyboard[screen];
    return (floor ? `\x1b[=${floor};1u` : "") + pushed.map((flags) => `\x1b[>${flags}u`).join("");
  }

  /** The same for everything else. */
  restore(): string {
    return [
      ...[...this.changed].map(([mode, on]) => `\x1b[?${mode}${on ? "h" : "l"}`),
      this.applicationKeypad ? "\x1b=" : "",
      this.modifyOtherKeys ? `\x1b[>4;${this.modifyOtherKeys}m` : "",
      this.cursorStyle ? `\x1b[${this.cursorStyle} q` : "",
    ].join("");
  }

  private set(modes: number[], on: boolean): void {
    for (const mode of modes) {
      if (!followedModes.has(mode)) continue;
      if (mouseModes.includes(mode)) for (const replaced of mouseModes) this.changed.delete(replaced);
      else this.changed.delete(mode);
      if (on !== followedModes.get(mode)) this.changed.set(mode, on);
    }
  }

  private pushKeyboard(flags: number): void {
    const stack = this.keyboard[this.screen()];
    if (stack.push(flags) > deepestKeyboardStack) stack.splice(1, 1);
  }

  private popKeyboard(count: number): void {
    const screen = this.screen();
    const left = this.keyboard[screen].slice(0, -count);
    this.keyboard[screen] = left.length > 0 ? left : [0];
  }

  private changeKeyboard(flags: number, how: number | undefined): void {
    const now = this.keyboardFlags;
    this.keyboard[this.screen()].splice(-1, 1, how === 2 ? now | flags : how === 3 ? now & ~flags : flags);
  }

  private softReset(): void {
    for (const mode of [1, 7, 25, 45, 66, 1004, 2004]) this.changed.delete(mode);
    this.applicationKeypad = false;
  }

  private reset(): void {
    this.changed.clear();
    this.keyboard = { normal: [0], alternate: [0] };
    this.modifyOtherKeys = 0;
    this.cursorStyle = 0;
    this.applicationKeypad = false;
  }
}
