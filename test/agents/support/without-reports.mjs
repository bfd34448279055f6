// Runs a program in a terminal of its own and withholds its OSC 7501 reports, as if it were an older version.
import { spawn } from "node-pty";

const [file, ...args] = process.argv.slice(2);
const { stdin, stdout } = process;
const program = spawn(file, args, { cols: stdout.columns ?? 80, rows: stdout.rows ?? 24, env: process.env });

stdin.setRawMode?.(true);
stdin.on("data", (data) => program.write(data));
stdout.on("resize", () => program.resize(stdout.columns, stdout.rows));
program.onData((data) => stdout.write(data.replaceAll("\x1b]7501;", "\x1b]7599;")));
program.onExit(({ exitCode }) => process.exit(exitCode));
