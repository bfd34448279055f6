import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutInstance, filesIn, listed } from "../support/checkout.ts";
import { ctlInTerminal } from "../support/pty.ts";
import { scriptedRecord } from "../support/scripted.ts";
import { idleThread, noticesOf, promptEnded, provoke } from "../support/scripted-acp.ts";

const ctlInShell = (instance) => instance.agentctl.map((word) => `'${word}'`).join(" ");

test.each(["terminal", "acp"])(
  "a turn's diff over %s holds every kind of change, and git applies it",
  async (transport) => {
    const { instance, git, person, prompt } = checkoutInstance();
    person(`printf 'a\\r\\nb\\r\\n' > crlf.txt; printf 'caf\\351\\n' > latin1.txt; seq 50 > old.txt; echo x > run.sh
    echo gone > gone.txt; echo 1 > forced.log; echo '*.log' >> .gitignore; echo '* text=auto' > .gitattributes
    git add -f .; git commit -qm more; echo mine > untracked.txt; echo staged >> src/main.txt; git add src
    printf '#!/bin/sh\\ntouch ../hooked' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
    cp -a . ../copy`);
    const repository = filesIn(join(instance.project, ".git"));

    const script = `printf 'a\\r\\nc\\r\\n' > crlf.txt; printf 'th\\351\\n' >> latin1.txt; mv old.txt 'new ü.txt'; rm gone.txt
    chmod +x run.sh; ln -s src link; printf '\\0\\1\\2' > data.bin; echo 2 >> forced.log; echo more >> untracked.txt
    echo secret > .env; echo ignored > other.log`;
    const { key } = await instance.json(["new", "--wait", `--${transport}`, prompt(script)]);
    person("echo afterwards > person.txt");

    const summary = await instance.json(["diff", key]);
    expect(listed(summary)).toEqual([
      "modified crlf.txt +1 -1",
      "added data.bin +0 -0",
      "modified forced.log +1 -0",
      "deleted gone.txt +0 -1",
      "modified latin1.txt +1 -0",
      "added link +1 -0",
      "renamed new ü.txt +0 -0",
      "modified run.sh +0 -0",
      "modified untracked.txt +1 -0",
    ]);
    expect(summary.warnings).toBeUndefined();
    expect(filesIn(join(instance.project, ".git"))).toEqual(repository);
    expect(existsSync(join(instance.dir, "hooked"))).toBe(false);

    git("gc -q --prune=now");
    person(
      `rm .env other.log person.txt; cd ../copy; rm .gitattributes; ${ctlInShell(instance)} diff ${key} --turn 1 | git apply; cp ../project/.gitattributes .`,
    );
    expect(filesIn(join(instance.dir, "copy"))).toEqual(filesIn(instance.project));
    expect(await instance.call("changes/file", { thread: key, path: "latin1.txt" })).toEqual({
      before: { base64: btoa("café\n") },
      after: { base64: btoa("café\nthé\n") },
    });
  },
);

test("in a shared checkout the diff has the thread's own turns, and lists count and compare them", async () => {
  const { instance, person, turn, prompt } = checkoutInstance();
  person("seq 30 > n.txt");
  const [one, two] = [await idleThread(instance), await idleThread(instance)];
  expect((await instance.ctl(["diff", one])).stderr).toBe("No changes.\n");

  await turn(one, "sed -i s/^2$/two/ n.txt; echo new > src/new.txt");
  person("sed -i s/^15$/person/ n.txt");
  await turn(two, "sed -i s/^20$/other/ n.txt");
  // Queued one behind the other, each has its own checkpoints.
  await instance.call("prompt/send", { thread: one, text: prompt("sed -i s/^29$/last/ n.txt") });
  await turn(one, "echo again >> src/new.txt");

  const { stdout } = await instance.ctl(["diff", one]);
  expect(stdout.match(/^[-+]\w.*/gm)).toEqual(["-2", "+two", "-29", "+last", "+new", "+again"]);
  expect(listed(await instance.call("changes/list", { thread: one, turn: 2 }))).toEqual(["modified n.txt +1 -1"]);
  expect((await instance.ctl(["diff", one, "--stat", "new.txt"], { cwd: join(instance.project, "src") })).stdout).toBe(
    "added  +2 −0  src/new.txt  not in the agent's record\n+2 −0 in 1 file\n",
  );
  expect((await instance.ctl(["diff", one, "--turn", "9"])).code).toBe(4);
  expect((await instance.ctl(["diff", one, "../elsewhere"])).code).toBe(2);

  expect((await instance.ctl(["list"])).stdout).toContain(`+4 −2  same files as ${two.slice(0, 17)}`);
  expect((await instance.ctl(["show", two])).stdout).toContain(`${one} has also changed n.txt`);
  expect((await instance.call("turn/list", { thread: one })).turns.map(({ changes }) => changes.files)).toEqual([
    2, 1, 1,
  ]);
  await instance.call("thread/stop", { thread: two });
  expect((await instance.thread(one)).changes).toEqual({ files: 2, added: 4, removed: 2 });

  await turn(one, "printf '\\033]0;title\\007\\n' > escape.txt");
  const terminal = ctlInTerminal(instance, ["diff", one, "--turn", "4"], { env: { PAGER: "sed 's/^/paged /'" } });
  expect(await terminal.sees("paged +<U+001B>]0;title<U+0007>")).toContain("paged diff --git");
  expect(terminal.output).toContain("\x1b[32m+");
});

test("in a worktree the diff starts at the merge base, and has what is committed, uncommitted and new", async () => {
  const { instance, person, turn } = checkoutInstance();
  person("echo '*.bat text eol=crlf' > .gitattributes; echo a > a.bat; git add .; git commit -qm more");
  const key = await idleThread(instance, { worktree: true });
  await turn(key, "echo two >> src/main.txt; git commit -qam two; echo three >> src/main.txt; seq 500000 > new.txt");
  person("echo theirs > theirs.txt; git add .; git commit -qm theirs");
  const worktree = (await instance.ctl(["path", key])).stdout.trim();
  person("echo mine > mine.txt", worktree);
  const status = person("git status --porcelain; git count-objects", worktree);

  expect(listed(await instance.json(["diff", key]))).toEqual([
    "added mine.txt +1 -0",
    "added new.txt +500000 -0",
    "modified src/main.txt +2 -0",
  ]);
  expect((await instance.thread(key)).changes).toEqual({ files: 3, added: 500_003, removed: 0 });
  expect(person("git status --porcelain; git count-objects", worktree)).toBe(status);
  // The patch is longer than a page.
  person(`${ctlInShell(instance)} diff ${key} | git apply`);
  expect(readFileSync(join(instance.project, "new.txt"), "utf8")).toBe(person("seq 500000"));
});

test("what cannot be recorded is named, and a checkpoint that fails lets the prompt go on", async () => {
  const { instance, person, turn } = checkoutInstance({ config: { checkpoints: { maxFile: "1KB", maxTotal: "1MB" } } });
  person(`seq 1000 > still.txt; seq 1000 > shrinks.txt; git init -q ../lib; cd ../lib; echo a > a; git add a; git commit -qm a
    cd ../project; git -c protocol.file.allow=always submodule -q add ../lib lib`);
  const key = await idleThread(instance);
  await turn(key, "seq 1000 > big.txt; echo small > shrinks.txt; git init -q nested; echo b >> lib/a");
  const summary = await instance.call("changes/list", { thread: key, turn: 1 });
  expect(listed(summary)).toEqual(["modified lib/a +1 -0"]);
  expect(summary.warnings.map(({ message }) => message)).toEqual([
    "Left out, as larger than checkpoints.maxFile: shrinks.txt, big.txt.",
    "Left out, as another repository's: nested/.",
  ]);

  await turn(key, "mkdir data; text=$(seq 250); for n in $(seq 700); do echo $text > data/$n; done");
  expect((await noticesOf(instance)).at(-1).message).toMatch(/^Turn 2 has no checkpoint.*largest part is data\.$/);
  // An earlier turn is not undone in its place.
  await expect(instance.call("turn/undo", { thread: key })).rejects.toMatchObject({ code: "NO_CHECKPOINT" });

  person("rm -r data");
  instance.write("state/config.json", JSON.stringify({ checkpoints: { timeout: "300ms" } }));
  person(`rm ../bin/git; printf '#!/bin/sh\\nexec sleep 600' > ../bin/git; chmod +x ../bin/git`);
  await turn(await idleThread(instance, { agent: "scripted", transport: "acp" }), "touch anyway");
  expect((await noticesOf(instance)).at(-1).message).toContain("raise checkpoints.timeout");
});

test("a first checkpoint that outlasts its time is finished in the background, for the later turns", async () => {
  const { instance, person, turn } = checkoutInstance();
  instance.write("state/config.json", JSON.stringify({ checkpoints: { timeout: "2s" } }));
  const git = realpathSync(join(instance.dir, "bin/git"));
  const slowGit = `#!/bin/sh
[ "$1" = update-index ] && until [ -e ${instance.dir}/go ]; do sleep 0.02; done
[ "$1" = commit-tree ] && touch ${instance.dir}/read
[ "$1" = prune ] && touch ${instance.dir}/pruned
exec ${git} "$@"`;
  person("rm ../bin/git");
  instance.write("bin/git", slowGit, 0o700);
  const appears = (name) => expect.poll(() => existsSync(join(instance.dir, name)), { timeout: 30_000 }).toBe(true);
  const key = await idleThread(instance);
  await turn(key, "touch one");
  expect((await noticesOf(instance)).at(-1).message).toMatch(/^Turn 1 has no checkpoint/);

  person("touch ../go");
  await appears("read");
  await turn(key, "touch two");
  expect((await instance.call("changes/list", { thread: key, turn: 2 })).files).toMatchObject([{ path: "two" }]);

  // What was read goes with the thread that has the latest checkpoint.
  const other = await idleThread(instance);
  await turn(other, "touch three");
  await instance.json(["delete", other, "--force"]);
  await appears("pruned");
  person("rm ../go ../read");
  await turn(key, "touch four");
  person("touch ../go");
  await appears("read");
});

test("a turn that was typed by hand, or ended with no daemon, is inexact", async () => {
  const { instance, person, prompt } = checkoutInstance();
  const key = await idleThread(instance, { transport: "terminal" });
  await instance.ctl(["wait", key]);
  const waiting = (name) =>
    `touch ../began-${name}; until [ -e ../${name} ]; do sleep 0.02; done; echo ${name} > ${name}.txt`;
  await instance.call("terminal/keys", { thread: key, data: `${prompt(waiting("typed"))}\r` });
  await instance.until(key, "working");
  expect((await instance.call("changes/list", { thread: key })).files).toEqual([]);
  person("touch ../typed");
  await instance.ctl(["wait", key]);

  const { prompt: sent } = await instance.call("prompt/send", { thread: key, text: prompt(waiting("alone")) });
  await instance.event((event) => event.type === "prompt.delivered" && event.prompt.id === sent.id);
  await instance.killDaemon();
  person("touch ../alone");
  await expect.poll(() => existsSync(join(instance.project, "alone.txt")), { timeout: 30_000 }).toBe(true);
  await promptEnded(instance, sent.id);

  const { files, inexact, warnings } = await instance.call("changes/list", { thread: key });
  expect([files.map(({ path }) => path), inexact]).toEqual([["alone.txt", "typed.txt"], true]);
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("Turn 2 is inexact: it began before its checkpoint"),
    expect.stringContaining("Turn 3 is inexact: it ended with no daemon"),
  ]);
});

test("deleting a thread removes its checkpoints, and old ones expire", async () => {
  const { instance, person, turn } = checkoutInstance();
  const [one, two] = [await idleThread(instance), await idleThread(instance)];
  await turn(one, "echo confidential > secret.txt");
  person("rm secret.txt");
  await turn(two, "echo two > two.txt");
  const folder = join(instance.state, "checkpoints");
  // Git compresses what it stores, so a look at the files alone would prove nothing.
  const contents = () => person(`git --git-dir ${folder}/* cat-file --batch-all-objects --batch`);

  expect(contents()).toMatch(/confidential/);
  await instance.call("thread/delete", { thread: one });
  await expect.poll(contents, { timeout: 30_000 }).not.toMatch(/confidential|secret\.txt/);
  expect(["confidential", "secret.txt"].flatMap((text) => instance.filesHolding(text))).toEqual([]);
  expect(listed(await instance.call("changes/list", { thread: two }))).toEqual(["added two.txt +1 -0"]);

  await instance.killDaemon();
  instance.write("state/config.json", JSON.stringify({ checkpoints: { maxAge: "1ms" } }));
  expect((await instance.ctl(["diff", two])).stderr).toContain("they have expired");
  await expect.poll(() => readdirSync(folder), { timeout: 30_000 }).toEqual([]);
});

test("outside a repository, and in one that holds the home folder, diff says why it has nothing", async () => {
  const { instance, person, turn } = checkoutInstance();
  for (const [setUp, why] of [
    ["true", "is not in a git repository"],
    ["git init -q", "holds your whole home folder"],
  ]) {
    person(setUp, instance.home);
    const key = await idleThread(instance, { cwd: instance.home });
    await turn(key, "touch file");
    expect(await instance.ctl(["diff", key])).toMatchObject({ code: 4, stderr: expect.stringContaining(why) });
  }
  expect(existsSync(join(instance.state, "checkpoints"))).toBe(false);
});

test("review sends the lines that were added as one prompt, and keeps them if that fails", async () => {
  const { instance, person, turn } = checkoutInstance();
  person("seq 10 > n.txt");
  const key = await idleThread(instance);
  await turn(key, "sed -i s/^5$/five/ n.txt");
  const env = { TMPDIR: instance.home };
  const review = (EDITOR) => instance.ctl(["review", key], { env: { ...env, EDITOR } });

  expect((await review("true")).stdout).toBe("No comments, so nothing was sent.\n");
  const failed = await review(`f() { echo precious >> "$1"; false; }; f`);
  expect(readFileSync(/kept in (.*)\./.exec(failed.stderr)[1], "utf8")).toContain("precious");

  const commenting = "sed -i -e 's/^-5$/&\\\nkeep the digit/' -e 's/^+five$/&\\\nwhy $(words)?/'";
  expect((await review(commenting)).stdout).toContain("Sent 2 comments");
  await instance.call("review/send", {
    thread: key,
    comments: [{ path: "n.txt", line: 4, endLine: 5, text: "From an editor" }],
  });
  await instance.until(key, ({ queued }) => !queued);
  const [first, second] = scriptedRecord(instance, "prompt")
    .slice(1)
    .map(({ text }) => text);
  expect(first).toBe(
    "I have reviewed your changes. Please address each comment.\n\n" +
      "`n.txt`, line 5 before your change:\n```\n5\n```\nkeep the digit\n\n`n.txt`, line 5:\n```\nfive\n```\nwhy $(words)?",
  );
  expect(second).toContain("`n.txt`, lines 4-5:\n```\n4\nfive\n```\nFrom an editor");
});

test.each(["terminal", "acp"])("the reason for a denial is the next prompt over %s", async (transport) => {
  const { instance } = checkoutInstance();
  const key = await idleThread(instance, { transport });
  expect((await instance.ctl(["deny", key, "too early"])).code).toBe(5);
  await provoke(instance, key, "permission npm install");
  const { prompt } = await instance.call("prompt/send", { thread: key, text: "later" });
  await instance.json(["deny", key, "use pnpm"]);
  await promptEnded(instance, prompt.id);
  expect(scriptedRecord(instance, "prompt").map(({ text }) => text)).toEqual([
    "permission npm install",
    "I denied your last request. use pnpm",
    "later",
  ]);
});
