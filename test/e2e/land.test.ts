import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkoutInstance } from "../support/checkout.ts";
import { recorded } from "../support/scripted.ts";
import { idleThread } from "../support/scripted-acp.ts";
import { withWorktrees } from "../support/worktrees.ts";

const refusal = (code, files) => ({ code, details: { files } });

test("land merges into a base that has moved, beside the user's own changes, and the thread can come back", async () => {
  const { instance, git, write, read, commit, start } = withWorktrees();
  const thread = await start("feature", {}, { agent: "scripted" });
  await instance.converse(thread.key, "write new.txt from the agent");
  commit("moved", { "other.txt": "other\n" });
  write({ "src/main.txt": "stashed\n" });
  git("stash");
  write({ "staged.txt": "staged", "other.txt": "edited", "untracked.txt": "" });
  git("add staged.txt");
  git("config merge.autoStash true");
  const mine = () => [git("status --short"), git("stash list")];
  const before = mine();

  const { code, stdout } = await instance.ctl(["land", "feature", "-m", "#1 $(add) it"]);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/^Landed feature in main at \w{8}\. The worktree is removed/),
  ]);
  expect([read("new.txt"), mine()]).toEqual(["from the agent", before]);
  expect(git("log --format=%s --first-parent")).toBe("#1 $(add) it\nmoved\nfirst");
  expect([existsSync(thread.cwd), git("branch")]).toEqual([false, "* main"]);
  expect(await instance.thread(thread.key)).toMatchObject({
    archived: true,
    landed: { commit: git("rev-parse main") },
  });
  expect(await instance.json(["land", thread.key])).toMatchObject({ outcome: "alreadyLanded", removed: true });

  const namesake = await start("feature");
  expect(namesake.cwd).not.toBe(thread.cwd);
  expect((await instance.ctl(["resume", thread.key, "--wait", "history"])).code).toBe(0);
  expect(await instance.thread(thread.key)).toMatchObject({ cwd: thread.cwd, branch: "feature-2", archived: false });
  expect(read("new.txt", thread.cwd)).toBe("from the agent");
  expect((await recorded(instance, "prompt", 3)).map(({ id }) => id)).toEqual(Array(3).fill(thread.nativeId));
});

test("squash and rebase keep history linear, for a target that is checked out elsewhere or nowhere", async () => {
  const { instance, git, read, write, commit, start, land } = withWorktrees();
  git("branch nowhere");
  git("worktree add ../elsewhere -b elsewhere");
  const elsewhere = join(instance.dir, "elsewhere");
  const squashed = await start("squashed", { "b.txt": "b\n" }, { base: "nowhere" });
  commit("part", { "a.txt": "a\n" }, squashed.cwd);
  expect(await land(squashed, { strategy: "squash", keep: true })).toMatchObject({ into: "nowhere" });
  expect(git("log -1 --format=%B nowhere")).toBe("Work on squashed\n\n- part\n- Work on squashed");
  commit("again", { "a.txt": "the same line\n" }, squashed.cwd);
  expect(await land(squashed, { strategy: "rebase" })).toMatchObject({ removed: true });
  expect(git("log --format=%s nowhere")).toBe("again\nWork on squashed\nfirst");

  const rebased = await start("rebased", { "d.txt": "d\n" });
  write({ "c.txt": "c\n" }, rebased.cwd);
  git("add c.txt", rebased.cwd);
  git("-c user.name=Agent commit -m own", rebased.cwd);
  commit("moved", { "e.txt": "e\n" }, elsewhere);
  await land(rebased, { strategy: "rebase", into: "elsewhere" });
  expect(git("log --format=%s:%an elsewhere")).toBe("Work on rebased:Test\nown:Agent\nmoved:Test\nfirst:Test");
  expect([read("d.txt", elsewhere), git("status --short", elsewhere), git("log --format=%s main")]).toEqual([
    "d\n",
    "",
    "first",
  ]);
});

test("a refusal changes nothing, and names what is in the way", async () => {
  const { instance, git, write, read, commit, start, land } = withWorktrees();
  const thread = await start("feature");
  await expect(land(thread)).rejects.toMatchObject({ code: "NOTHING_TO_LAND" });
  await expect(land(await instance.start({ agent: "shell" }))).rejects.toThrow("no worktree of its own");
  write({ "src/main.txt": "theirs\n", "ünï cöde.txt": "theirs" }, thread.cwd);
  const state = () => [git("for-each-ref"), git("status --short"), git("status --short", thread.cwd)];
  const expectRefusal = async (expected, params = {}) => {
    const before = state();
    await expect(land(thread, params)).rejects.toMatchObject(expected);
    expect(state()).toEqual(before);
  };

  await expectRefusal({ message: expect.stringContaining('no local branch "main~0"') }, { into: "main~0" });
  write({ "ünï cöde.txt": "mine" });
  await expectRefusal(refusal("LAND_BLOCKED", ["ünï cöde.txt"]));
  expect(read("ünï cöde.txt")).toBe("mine");
  commit("mine", { "src/main.txt": "mine\n" });
  await expectRefusal(refusal("LAND_CONFLICT", ["src/main.txt"]));

  commit("back", { "src/main.txt": "one\n" });
  expect(() => git("rebase --exec false HEAD~2")).toThrow();
  await expectRefusal({ message: expect.stringContaining("A rebase of main is in progress") });

  await instance.call("prompt/send", { thread: thread.key, text: "sleep 600" });
  await expectRefusal({ code: "THREAD_BUSY" });
});

test("--resolve leaves the conflict to the agent, and no marker ever lands", async () => {
  const { instance, git, write, read, commit, start, land } = withWorktrees();
  const thread = await start("feature", { "src/main.txt": "theirs\n", "logo.png": "\0theirs" }, { agent: "scripted" });
  commit("mine", { "src/main.txt": "mine\n", "logo.png": "\0mine" });

  // The scripted agent only echoes.
  const { code, stderr } = await instance.ctl(["land", thread.key, "--resolve"]);
  expect([code, stderr]).toEqual([5, expect.stringMatching(/still open.*2 files/s)]);
  expect((await recorded(instance, "prompt"))[1].text).toContain('"src/main.txt"');
  git("add src", thread.cwd);
  git("add logo.png", thread.cwd);
  git("commit --no-edit", thread.cwd);
  await expect(land(thread)).rejects.toMatchObject(refusal("LAND_CONFLICT", ["src/main.txt"]));

  write({ "src/main.txt": "both\n" }, thread.cwd);
  const { warnings } = await land(thread, { strategy: "rebase" });
  expect([read("src/main.txt"), git("log --format=%s")]).toEqual(["both\n", "Work on feature\nmine\nfirst"]);
  expect(warnings).toMatchObject([{ code: "COMMITS_FOLDED" }]);
});

test("--check sees the merged files, and what did not land keeps the worktree", async () => {
  const { git, write, commit, start, land } = withWorktrees();
  const thread = await start("feature", { "a.txt": "a", ".env": "SECRET=1" });
  git("init nested", thread.cwd);
  commit("moved", { "b.txt": "b" });
  const failure = { code: "CHECK_FAILED", details: { output: "abwrong" } };
  await expect(land(thread, { check: "cat a.txt b.txt; echo wrong >&2; exit 3" })).rejects.toMatchObject(failure);
  expect(git("log -1 --format=%s")).toBe("moved");

  write({ "a.txt": "fixed" }, thread.cwd);
  const { warnings, thread: after } = await land(thread, { check: "grep fixed a.txt", strategy: "squash" });
  expect(git("show --format= --name-only")).toBe("a.txt");
  expect(warnings).toEqual([{ code: "WORKTREE_KEPT", message: expect.stringMatching(/nested.*\.env/s) }]);
  expect(after.state).toBe("idle");
  for (const name of [".env", "nested"]) rmSync(join(thread.cwd, name), { recursive: true });
  expect(await land(thread)).toMatchObject({ outcome: "alreadyLanded", removed: true });
});

test("a daemon that is killed after each step in turn still lands the work, once", async () => {
  const { instance, git, write, read, commit, start, land } = withWorktrees();
  const thread = await start("feature", { "a.txt": "a", "src/main.txt": "two\n" });
  commit("moved", { "b.txt": "b" });
  const wrapper = join(instance.bin, "git");
  const script = `#!/bin/sh\n${realpathSync(wrapper)} "$@"; code=$?
    case "$*" in "$(cat "$HOME/step")"*) kill -9 $PPID;; esac; exit $code`;
  rmSync(wrapper);
  instance.write("bin/git", script, 0o700);
  for (const step of ["commit --quiet", "merge --quiet", "worktree remove", "branch --delete"]) {
    instance.write("home/step", step);
    await expect(land(thread, { strategy: "squash" }), step).rejects.toMatchObject({ code: "CONNECTION_LOST" });
    // As a git that was itself killed in the main checkout leaves it.
    if (step === "commit --quiet") write({ "a.txt": "a", "src/main.txt": "two\n" });
  }
  instance.write("home/step", "never");
  expect(await land(thread, { strategy: "squash" })).toMatchObject({ removed: true, thread: { archived: true } });
  expect([git("log --format=%s"), git("status --short"), git("branch")]).toEqual([
    "Work on feature\nmoved\nfirst",
    "",
    "* main",
  ]);
  expect(read("src/main.txt")).toBe("two\n");
});

test("--pr pushes and asks gh once, and clean follows the squash merge on the remote", async () => {
  const { instance, git, write, commit, start, land } = withWorktrees();
  git("clone --bare . ../remote.git");
  git(`remote add -f origin ${instance.dir}/remote.git`);
  const thread = await start("feature", { "a.txt": "a\n" });
  await expect(land(thread, { pr: true })).rejects.toThrow("needs gh");
  const gh = `#!/bin/sh\n[ "$2" = create ] && printf '%s\\n' "$@" >> "$HOME/gh"\n[ -e "$HOME/gh" ] && echo https://example.com/pull/1`;
  instance.write("bin/gh", gh, 0o700);
  expect(await instance.ctl(["land", "feature", "--pr"])).toMatchObject({
    code: 0,
    stdout: "https://example.com/pull/1\n",
  });
  write({ "b.txt": "b\n" }, thread.cwd);
  await land(thread, { pr: true });
  expect(readFileSync(join(instance.home, "gh"), "utf8")).toBe(
    "pr\ncreate\n--base\nmain\n--title\nWork on feature\n--body\n\n",
  );
  expect(git("rev-parse origin/feature")).toBe(git("rev-parse feature"));

  const [fresh, unmerged, noted] = await Promise.all([
    start("fresh"),
    start("unmerged"),
    start("noted", { "notes.txt": "" }),
  ]);
  commit("spaces", { "a.txt": " a\n", "b.txt": "b\n" }, unmerged.cwd);
  commit("noted", { "c.txt": "c" }, noted.cwd);
  git("merge noted");
  git("clone remote.git host", instance.dir);
  const host = join(instance.dir, "host");
  git("merge --squash origin/feature", host);
  git("commit -m squashed", host);
  commit("later", { "a.txt": "changed again\n" }, host);
  git("push", host);
  git("fetch");

  const verdicts = [
    { branch: "feature", threads: [thread.key] },
    { branch: "noted", keptBecause: expect.stringContaining("notes.txt") },
  ];
  expect(await instance.json(["clean", "--dry-run"])).toMatchObject(verdicts);
  expect(existsSync(thread.cwd)).toBe(true);
  expect((await instance.ctl(["clean"])).stdout).toMatch(/^Removed .*feature\.\nKept .*noted\./);
  expect([thread, fresh, unmerged, noted].map(({ cwd }) => existsSync(cwd))).toEqual([false, true, true, true]);
});

test("a worktree that was removed by hand comes back with its branch, or gives way to -C", async () => {
  const { instance, read, commit, start } = withWorktrees();
  const thread = await start("feature", {}, { agent: "scripted" });
  commit("kept", { "a.txt": "a" }, thread.cwd);
  const lose = async () => {
    await instance.call("thread/stop", { thread: thread.key });
    rmSync(thread.cwd, { recursive: true });
  };
  await lose();
  await instance.converse(thread.key, "hello");
  expect([read("a.txt", thread.cwd), (await instance.thread(thread.key)).branch]).toEqual(["a", "feature"]);

  expect((await instance.ctl(["resume", thread.key, "-C", "."])).stderr).toContain("still works in");
  await lose();
  const moved = await instance.json(["resume", thread.key, "-C", "."]);
  expect([moved.cwd, moved.branch, moved.worktree]).toEqual([instance.project, "main", undefined]);
});

test("a branch, or the start of a title in any case, names a thread", async () => {
  const { instance, start } = withWorktrees();
  const [one, two] = await Promise.all([
    start("fix/one", {}, { title: "Übung [1]*" }),
    start("two", {}, { title: "Übung zwei" }),
  ]);
  const keyOf = async (name) => (await instance.thread(name)).key;
  expect([await keyOf("fix/one"), await keyOf("üBUNG [1]*"), await keyOf("übung Z")]).toEqual([
    one.key,
    one.key,
    two.key,
  ]);
  await expect(keyOf("übung")).rejects.toMatchObject({ code: "THREAD_AMBIGUOUS" });
  await expect(keyOf("*")).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
  await instance.call("thread/archive", { thread: two.key });
  expect([await keyOf("übung"), await keyOf("two")]).toEqual([one.key, two.key]);
});

test("a worktree's fork has its source's commits as its own, and lands where that would", async () => {
  const { instance, turn, person } = checkoutInstance();
  const source = await idleThread(instance, { branch: "first" });
  await turn(source, "echo a > a.txt; git add .; git commit -qm A; echo b > b.txt");
  const fork = await instance.json(["fork", source, "--branch", "second"]);
  await instance.ctl(["wait", fork.key]);
  expect((await instance.json(["diff", fork.key])).files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  await instance.json(["land", fork.key, "--squash"]);
  expect(person("cat a.txt b.txt")).toBe("a\nb\n");
});

test.each(["rebase", "merge"])("clean leaves a thread that has only followed its target by a %s", async (how) => {
  const { instance, turn, person } = checkoutInstance();
  const key = await idleThread(instance, { branch: "follower" });
  const target = person("echo m > m.txt; git add .; git commit -qm M; git branch --show-current").trim();
  await turn(key, `git ${how} ${target}`);
  await instance.json(["clean"]);
  expect((await instance.thread(key)).state).toBe("idle");
  await turn(key, "echo a > a.txt; git add .; git commit -qm A");
  person("git merge -q follower");
  await instance.json(["clean"]);
  expect((await instance.thread(key)).archived).toBe(true);
});

test("what a check leaves behind does not land, unless the thread has changed it", async () => {
  const { instance, turn, person } = checkoutInstance();
  const key = await idleThread(instance, { branch: "checked" });
  await turn(key, "echo a > a.txt");
  await instance.json(["compare", key, "--check", "echo junk > compared.log; echo old > snapshot.txt"]);
  expect((await instance.ctl(["land", key, "--check", "echo junk > out.log; false"])).code).not.toBe(0);
  await turn(key, "echo newer > snapshot.txt");
  await instance.ctl(["land", key]);
  expect(person("git ls-files '*.log' a.txt snapshot.txt")).toBe("a.txt\nsnapshot.txt\n");
});

test("a thread that cannot be resumed gets no new worktree for the attempt", async () => {
  const { instance, git } = withWorktrees();
  const { key, cwd } = await instance.start({ agent: "shell", branch: "lines" });
  await instance.converse(key, "true");
  await instance.call("thread/stop", { thread: key });
  git(`worktree remove ${cwd}`);
  expect(await instance.ctl(["resume", key])).toMatchObject({ code: 5, stderr: expect.stringContaining("no resume") });
  expect(existsSync(cwd)).toBe(false);
});
