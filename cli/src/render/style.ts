import picocolors from "picocolors";

/** picocolors would also colour a pipe whenever CI is set. */
function stylesFor(stream: NodeJS.WriteStream): ReturnType<typeof picocolors.createColors> {
  return picocolors.createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb");
}

export const style = stylesFor(process.stdout);
export const errorStyle = stylesFor(process.stderr);

export type Paint = (text: string) => string;
