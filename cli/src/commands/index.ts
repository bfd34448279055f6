import type { CommandGroup } from "../frame/command.ts";
import { rename } from "./rename.ts";

export const commandGroups: CommandGroup[] = [{ title: "Manage threads", commands: [rename] }];
