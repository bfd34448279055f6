/** Just enough of the shell's grammar to tell where a placeholder stands and what a template runs. */

/** What the shell makes of a character. `double` includes a here-document that expands variables. */
export type Context = "bare" | "single" | "double" | "escaped" | "comment" | "verbatim";

export interface Position {
  context: Context;
  /** Whether any quotes are open, even outside a `$(…)` that is open too. */
  quoted: boolean;
  /** Whether the character belongs to the outermost command line, with no quote or bracket open. */
  outermost: boolean;
}

const closers: Record<string, string> = { "'": "'", '"': '"', "`": "`", "(": ")" };
const hereDocumentStart = /^<<-?[ \t]*(['"\\]?)([\w.-]+)/;

/** One position for each UTF-16 unit of the script. */
export function scan(script: string): Position[] {
  const positions: Position[] = [];
  const open: string[] = [];
  const hereDocuments: { delimiter: string; context: Context }[] = [];

  const advance = (context: Context, end: number): void => {
    const quoted = context === "double" || context === "verbatim" || open.some((closer) => `'"`.includes(closer));
    const position = { context, quoted, outermost: context === "bare" && open.length === 0 };
    while (positions.length < Math.min(end, script.length)) positions.push(position);
  };

  while (positions.length < script.length) {
    const at = positions.length;
    const char = script.charAt(at);
    const previous = positions[at - 1]?.context === "escaped" ? "\\" : script.charAt(at - 1);
    const closer = open.at(-1);
    const context = closer === "'" ? "single" : closer === '"' ? "double" : "bare";

    if (char === "\\" && context !== "single") {
      advance("escaped", at + 2);
    } else if (char === "#" && context === "bare" && /^[\s;&|(]?$/.test(previous)) {
      advance("comment", endOfLine(script, at));
    } else if (char === closer) {
      advance(context, at + 1);
      open.pop();
    } else if (context === "bare") {
      const [, quote, delimiter] = (char === "<" && hereDocumentStart.exec(script.slice(at))) || [];
      if (delimiter) hereDocuments.push({ delimiter, context: quote ? "verbatim" : "double" });
      if (closers[char]) open.push(closers[char]);
      advance(context, at + 1);
      for (const document of char === "\n" ? hereDocuments.splice(0) : []) {
        advance(document.context, endOfHereDocument(script, positions.length, document.delimiter));
      }
    } else {
      advance(context, at + 1);
      if (context === "double" && char === "`") open.push("`");
      if (context === "double" && char === "(" && previous === "$") open.push(")");
    }
  }
  return positions;
}

function endOfLine(script: string, from: number): number {
  const end = script.indexOf("\n", from);
  return end < 0 ? script.length : end;
}

function endOfHereDocument(script: string, from: number, delimiter: string): number {
  for (let start = from; start < script.length; ) {
    const end = endOfLine(script, start);
    if (script.slice(start, end).trim() === delimiter) return end;
    start = end + 1;
  }
  return script.length;
}

export interface SimpleCommand {
  /** As written. */
  words: { text: string; offset: number }[];
  /** The operators and line breaks after it. */
  ending: string;
}

/** The commands of the outermost line. Comments are left out. */
export function commandsOf(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let word: SimpleCommand["words"][number] | undefined;
  scan(script).forEach(({ context, outermost }, offset) => {
    const char = script.charAt(offset);
    const command = commands.at(-1);
    const continuesLine = context === "escaped" && (char === "\n" || script.startsWith("\\\n", offset));
    if (context === "comment" || continuesLine) return;
    if (outermost && /[;&|\n]/.test(char) && !/[<>]$/.test(word?.text ?? "")) {
      word = undefined;
      if (command) command.ending += char;
    } else if (outermost && /\s/.test(char)) {
      word = undefined;
    } else if (word) {
      word.text += char;
    } else {
      word = { text: char, offset };
      if (command?.ending === "") command.words.push(word);
      else commands.push({ words: [word], ending: "" });
    }
  });
  return commands;
}

export function wordsOf(command: SimpleCommand | undefined): string[] {
  return command?.words.map(({ text }) => text) ?? [];
}

const shellWords = new Set(
  `! { } . : [ [[ alias break case cd command continue do done echo elif else esac eval exec exit export false fi for
  getopts hash if kill printf pwd read readonly return set shift source test then time trap true type ulimit umask
  unalias unset until wait while`.split(/\s+/),
);

/** Whether the shell itself carries out a command that begins with this word. */
export function isShellWord(word: string): boolean {
  return shellWords.has(word) || /^[<>]|^\d+[<>]|^\w*\(/.test(word);
}

export function isAssignment(word: string): boolean {
  return /^[A-Za-z_]\w*=/.test(word);
}
