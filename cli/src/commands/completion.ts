import { argument, type Command, defineCommand, passthrough } from "../frame/command.ts";
import { oneOf, text } from "../frame/values.ts";

export function completion(allCommands: () => Command[]): Command {
  return defineCommand({
    name: "completion",
    summary: "Print a script that makes your shell complete commands, agents and threads",
    params: {
      shell: argument(oneOf(["bash", "zsh", "fish"]), "Your shell"),
      words: passthrough(text("WORDS"), "How the script asks for the completions of a command line's last word"),
    },
    examples: [
      ['eval "$(agentctl completion bash)"', "In ~/.bashrc"],
      ['eval "$(agentctl completion zsh)"', "In ~/.zshrc, after compinit"],
      ["agentctl completion fish | source", "In ~/.config/fish/config.fish"],
    ],
    async run({ shell, words }, cli) {
      if (words.length === 0) {
        const { scripts } = await import("../completion/scripts.ts");
        return cli.print({ script: scripts[shell] }, () => scripts[shell]);
      }
      const { complete } = await import("../completion/complete.ts");
      cli.write((await complete(cli, allCommands(), words)).join("\n"));
    },
  });
}
