import { type Static, Type } from "typebox";
import { Count, Directory, Flag, method, Optional, Text, ThreadKey, ThreadRef, Warnings } from "./common.ts";
import { Prompt } from "./prompts.ts";
import { TurnNumber } from "./thread.ts";

const Path = Type.String({ minLength: 1, description: "Relative to the checkout's root, or absolute." });

export const ChangedFile = Type.Object(
  {
    path: Text("Relative to the checkout's root."),
    status: Type.Enum(["added", "modified", "deleted", "renamed"]),
    oldPath: Optional(Text("Where it was renamed from.")),
    added: Count("Lines."),
    removed: Count("Lines."),
    binary: Flag(),
    oldMode: Optional(Text("As git writes it: `100644`, `100755`, or `120000` for a link.")),
    newMode: Optional(Text()),
    alsoChangedBy: Optional(
      Type.Array(ThreadKey, { description: "Threads that were at work there too, so that the change may be theirs." }),
    ),
    named: Optional(
      Type.Boolean({
        description:
          "In a diff or an undo of turns: whether the edits in the agent's record account for its changes. If not, it changed while they ran, and the writer is unknown.",
      }),
    ),
  },
  { title: "ChangedFile" },
);
export type ChangedFile = Static<typeof ChangedFile>;

export const SkippedFile = Type.Object(
  { path: Text(), reason: Type.Enum(["tooLarge", "unreadable", "repository", "ignored"]) },
  { title: "SkippedFile", description: "It may have changed, but is not in the checkpoints." },
);
export type SkippedFile = Static<typeof SkippedFile>;

export const Content = Type.Object(
  { text: Optional(Text("Where the bytes are UTF-8 text.")), base64: Optional(Text("Where they are not.")) },
  { title: "Content" },
);
export type Content = Static<typeof Content>;

export const ReviewComment = Type.Object(
  {
    text: Type.String({ minLength: 1 }),
    path: Optional(Path),
    line: Optional(Type.Integer({ minimum: 1 })),
    endLine: Optional(Type.Integer({ minimum: 1 })),
    side: Optional(
      Type.Enum(["before", "after"], { description: "The version that the lines are of. Default: after." }),
    ),
    code: Optional(Text("The code to quote. Default: those lines.")),
  },
  { title: "ReviewComment", description: "Without `line` it is on the file, and without `path` on the whole." },
);
export type ReviewComment = Static<typeof ReviewComment>;

const subject = { thread: ThreadRef, turn: Optional(TurnNumber) };
const selection = {
  paths: Optional(Type.Array(Path, { maxItems: 1000, description: "Only these files and folders." })),
  cwd: Optional(Directory),
};
const summary = {
  root: Text("The checkout's root."),
  files: Type.Array(ChangedFile),
  more: Optional(Count("How many files are left out of a very long list.")),
  added: Count("Lines."),
  removed: Count("Lines."),
  skipped: Optional(Type.Array(SkippedFile)),
  meanwhile: Optional(
    Type.Array(Text(), { description: "Files that something else changed while a turn ran. That change is left out." }),
  ),
  inexact: Flag("Changes may be missing, or be someone else's. `warnings` says why."),
  warnings: Warnings,
};
const dryRun = Flag("Change nothing, and only tell what would change.");
const reversal = { turn: TurnNumber, ...summary };

export const changeMethods = {
  "changes/list": method(
    "The files that a thread, or one turn of it, changed. With a `cwd` in the repository, `paths` start there.",
    { ...subject, ...selection },
    summary,
  ),
  "changes/patch": method(
    "The same as a patch that `git apply` takes, in pages.",
    { ...subject, ...selection, cursor: Optional(Text()) },
    { patch: Content, cursor: Optional(Text("There is more: pass it as `cursor`.")) },
  ),
  "changes/file": method(
    "One changed file as it was before and after a thread or a turn. A side on which it does not exist is absent.",
    { ...subject, path: Path },
    { before: Optional(Content), after: Optional(Content) },
  ),
  "turn/undo": method(
    "Reverses one turn's changes to files and keeps later edits. Default: the last turn that changed files.",
    { ...subject, dryRun, keep: Optional(Type.Array(Path, { maxItems: 1000 })), cwd: selection.cwd },
    reversal,
  ),
  "turn/redo": method("Brings back an undone turn. Default: the one undone last.", { ...subject, dryRun }, reversal),
  "review/send": method(
    "Sends comments on the changes of a thread or a turn as one prompt, each with its path, line and code.",
    {
      ...subject,
      comments: Type.Array(ReviewComment, { minItems: 1, maxItems: 1000 }),
      id: Optional(Type.String({ minLength: 1, maxLength: 100, description: "As for `prompt/send`." })),
    },
    { prompt: Prompt, warnings: Warnings },
  ),
};
