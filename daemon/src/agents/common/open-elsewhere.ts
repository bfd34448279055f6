import { processTable } from "../../runner/processes/table.ts";

/** The process that was started on a conversation by one of these options, for agents that leave no lock. */
export function startedOn(nativeId: string, options: string[]): string | undefined {
  const spellings = options.flatMap((option) => [` ${option} ${nativeId} `, ` ${option}=${nativeId} `]);
  const holder = processTable.all().find(({ pid }) => {
    const command = `${processTable.commandOf(pid)} `;
    return spellings.some((spelling) => command.includes(spelling));
  });
  return holder && `process ${holder.pid}`;
}
