const newline = 0x0a;

/** Cuts a stream of bytes into lines of UTF-8, and never holds more than one line of bounded size. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private bytes = 0;

  constructor(private readonly mostBytes: number) {}

  /** Throws a RangeError as soon as a line is too long, after the lines before it. */
  *push(chunk: Buffer): Generator<string> {
    let start = 0;
    for (let end = chunk.indexOf(newline); end !== -1; end = chunk.indexOf(newline, start)) {
      this.hold(chunk.subarray(start, end));
      yield this.rest();
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  /** Takes what has come since the last newline. */
  rest(): string {
    const line = Buffer.concat(this.parts).toString();
    this.parts = [];
    this.bytes = 0;
    return line;
  }

  private hold(part: Buffer): void {
    this.bytes += part.length;
    if (this.bytes > this.mostBytes) throw new RangeError(`A line is longer than ${this.mostBytes} bytes.`);
    this.parts.push(part);
  }
}
