/** An option that agentd may set and that the user's own arguments may repeat. Its first name is the one written. */
export type Option = { names: Names; value: string | undefined } | { names: Names; on: boolean | undefined };
type Names = [string, ...string[]];

/**
 * The user's arguments with each option at most once. What agentd sets wins; otherwise the user's last does,
 * so a thread's arguments override the configuration's.
 */
export function mergeArguments(args: string[], options: Option[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const merged = options.reduce(mergeOption, args.slice(0, end));
  return [...merged, ...args.slice(end)];
}

export function hasOption(args: string[], ...names: string[]): boolean {
  return args.some((arg) => names.includes(nameOf(arg)));
}

function mergeOption(args: string[], option: Option): string[] {
  const others: string[] = [];
  let last: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as string;
    if (!option.names.includes(nameOf(arg))) others.push(arg);
    else if ("value" in option && arg === nameOf(arg)) last = args.slice(index, ++index + 1);
    else last = [arg];
  }
  return [...others, ...(written(option) ?? last)];
}

function written(option: Option): string[] | undefined {
  const [name] = option.names;
  if ("on" in option) return option.on ? [name] : undefined;
  if (option.value === undefined) return undefined;
  return option.value.startsWith("-") ? [`${name}=${option.value}`] : [name, option.value];
}

function nameOf(arg: string): string {
  return arg.replace(/=.*/s, "");
}
