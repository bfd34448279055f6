import { type TerminalColors, version } from "@agentd/protocol";
import type { IParser } from "@xterm/headless";
import type { Modes } from "./modes.ts";

const ST = "\x1b\\";
const white = "rgb:ffff/ffff/ffff";
const black = "rgb:0000/0000/0000";
const validColor = /^rgb:[\da-f]{1,4}\/[\da-f]{1,4}\/[\da-f]{1,4}$/i;
/** xterm's sixteen. */
const basicColors =
  "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff";

/** Answers the queries that the emulator itself does not, whether or not anyone is attached. */
export class Queries {
  private colors: TerminalColors;

  constructor(parser: IParser, modes: Modes, env: Record<string, string>, answer: (text: string) => void) {
    this.colors = guessColors(env);
    const answered = (text: string | undefined): boolean => {
      if (text) answer(text);
      return text !== undefined;
    };
    parser.registerCsiHandler({ prefix: "?", final: "u" }, () => answered(`\x1b[?${modes.keyboardFlags}u`));
    parser.registerCsiHandler({ prefix: ">", final: "q" }, () => answered(`\x1bP>|agentd ${version}${ST}`));
    parser.registerCsiHandler({ prefix: "?", final: "n" }, ([what]) =>
      answered(what === 996 ? `\x1b[?997;${isLight(this.colors.background) ? 2 : 1}n` : undefined),
    );
    parser.registerCsiHandler({ prefix: "?", intermediates: "$", final: "p" }, ([mode]) => {
      const on = modes.isSet(Number(mode));
      return answered(on === undefined ? undefined : `\x1b[?${mode};${on ? 1 : 2}$y`);
    });
    parser.registerDcsHandler({ intermediates: "+", final: "q" }, () => answered(`\x1bP0+r${ST}`));
    parser.registerOscHandler(7501, (data) => answered(data === "?" ? `\x1b]7501;?${ST}` : undefined));
    parser.registerOscHandler(4, (data) => answered(paletteAnswers(data)));
    for (const first of [10, 11, 12]) {
      parser.registerOscHandler(first, (data) => answered(this.colorAnswers(first, data)));
    }
  }

  /** The colours of a person's terminal, so that an agent picks a theme that can be read there. */
  adopt(colors: TerminalColors): void {
    if (validColor.test(colors.foreground) && validColor.test(colors.background)) this.colors = colors;
  }

  /** One sequence may ask for several colours, counting up from its own number. */
  private colorAnswers(first: number, data: string): string {
    const { foreground, background } = this.colors;
    const answers = data.split(";", 13 - first).map((value, index) => {
      const slot = first + index;
      return value === "?" ? `\x1b]${slot};${slot === 11 ? background : foreground}${ST}` : "";
    });
    return answers.join("");
  }
}

function guessColors(env: Record<string, string>): TerminalColors {
  const light = /;(7|15)$/.test(env.COLORFGBG ?? "");
  return light ? { foreground: black, background: white } : { foreground: white, background: black };
}

function isLight(color: string): boolean {
  const channels = color.slice("rgb:".length).split("/");
  const [red = 0, green = 0, blue = 0] = channels.map((hex) => Number.parseInt(hex, 16) / (16 ** hex.length - 1));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 0.5;
}

function paletteAnswers(data: string): string {
  const asked = [...data.matchAll(/(\d+);\?/g)].map(([, index]) => Number(index)).filter((index) => index < 256);
  const channel = (value: number): string => value.toString(16).padStart(2, "0").repeat(2);
  return asked.map((index) => `\x1b]4;${index};rgb:${paletteColor(index).map(channel).join("/")}${ST}`).join("");
}

function paletteColor(index: number): number[] {
  if (index < 16) return [...Buffer.from(basicColors.split(" ")[index] ?? "", "hex")];
  if (index >= 232) return Array(3).fill(8 + (index - 232) * 10);
  return [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6).map((level) => (level ? 55 + level * 40 : 0));
}
