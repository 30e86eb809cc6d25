import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import {
  folder,
  jeton,
  openStudio,
  PYTHON,
  panel,
  reaches,
  saved,
  studio,
  useBrowser,
} from "./harness.js";

const visit = useBrowser();

/** @param {import("node:test").TestContext} t @param {string[]} words */
const open = (t, ...words) => openStudio(visit, t, words);

test("the user delivers, drops, crashes and undoes, and the saved trace replays", async (t) => {
  const { page, button, press, fill } = await open(t, "chang-roberts", "ring:3");
  await fill("ids", "10,30,20");
  await fill("initiators", "10");
  await button("30 starts").waitFor({ state: "detached" });
  await press("10 starts", 1);
  await press("30 receives Elect(10) from 10", 2);
  await press("Crash 20", 3);
  await press("Undo", 2);
  await press("Drop: 20 receives Elect(30) from 30", 3);
  assert.match(await page.getByRole("alert").first().innerText(), /nobody is elected/);
  writeFileSync(join(folder, "lost.jsonl"), await saved(button("Save trace")));
  assert.equal(jeton("replay lost.jsonl").status, 1);

  await press("Undo", 2);
  // One claim is dropped, the largest makes 3 hops and so does its announcement.
  await page.getByLabel("Speed").selectOption("30");
  await button("Play").click();
  await page.getByText("Nothing more has to happen.").waitFor();
  await reaches(page, "8 / 8");
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a check starts from the moves made so far", async (t) => {
  const { page, button, press } = await open(t, "ricart-agrawala", "complete:2");
  await page.locator(".move").first().click();
  await reaches(page, "1 / 1");
  await page.getByText("exactly 2(n-1) per entry", { exact: true }).waitFor();
  await button("Check every schedule from here").click();
  await page.getByText("Every property holds on every schedule from step 1").waitFor();
  // That says nothing of an earlier state.
  await page.keyboard.press("Home");
  await page.locator("#check").waitFor({ state: "detached" });
  await page.keyboard.press("End");
  await page.locator("#check").waitFor();
  await page.getByRole("button", { name: /^Drop/ }).click();
  await reaches(page, "2 / 2");
  await button("Check every schedule from here").click();
  await page.getByText("Some schedule from step 2 breaks a property").waitFor();
  assert.match(await page.getByRole("alert").first().innerText(), /every request is served/);
  await press("Restart", 0);
  await button("Undo").click();
  await page
    .getByRole("alert")
    .getByText(/every request is served/)
    .waitFor();
});

test("a check finds a starvation, which undo can return to or take back", async (t) => {
  const { page, button, press } = await open(t, "credit-ring-eager-mark");
  await button("Check every schedule from here").click();
  await page
    .getByRole("alert")
    .getByText(/repeat for ever/)
    .waitFor();
  const found = await page.getByRole("alert").innerText();
  await press("Restart", 0);
  await button("Undo").click();
  assert.equal(await page.getByRole("alert").innerText(), found);
  await press("Undo", 0);
});

test("a drawn network is run, and bad settings are explained", async (t) => {
  const { page, button, press, fill } = await open(t);
  await page.selectOption("[name=algorithm]", "echo");
  await page.getByText("exactly 2m").waitFor();
  await button("Draw").click();
  const [a, b, c] = [
    { x: 100, y: 100 },
    { x: 300, y: 100 },
    { x: 200, y: 300 },
  ];
  for (const position of [a, b, c, a, b, b, c])
    await page.getByLabel("Drawing").click({ position });
  await button("Use this network").click();
  await page.getByText("exactly 2m = 4").waitFor();
  await press("1 starts", 1);
  await press("2 receives Question from 1", 2);
  await fill("ids", "5,5,6");
  await page
    .getByRole("alert")
    .getByText(/5 appears twice/)
    .waitFor();
});

test("a Python algorithm is driven and checked, and its trace replays", async (t) => {
  const { page, button, press, fill } = await open(t, PYTHON, "ring:2");
  await fill("ids", "10,20");
  await fill("initiators", "10");
  await button("20 starts").waitFor({ state: "detached" });
  await press("10 starts", 1);
  await press("20 receives Elect(candidate: 10) from 10", 2);
  await button("Check every schedule from here").click();
  await page.getByText("Every property holds on every schedule from step 2").waitFor();
  await press("Drop: 10 receives Elect(candidate: 20) from 20", 3);
  writeFileSync(join(folder, "python.jsonl"), await saved(button("Save trace")));
  assert.equal(jeton("replay python.jsonl --algorithm", PYTHON).status, 1);
  // The check changed nothing, so there is nothing of it to undo.
  await press("Undo", 2);
  await press("Undo", 1);
});

test("a file that changes is loaded again with its modules, and the moves are made again", async (t) => {
  const source = readFileSync(PYTHON, "utf8")
    .replace("from typing", "import rule\nfrom typing")
    .replace("ctx.elected(leader)", "ctx.elected(leader + rule.SLIP)");
  const write = (/** @type {string} */ name, /** @type {string} */ text) =>
    writeFileSync(join(folder, name), text);
  write("rule.py", "SLIP = 0\n");
  write("mine.py", source);
  const { page, press, fill, check } = await open(t, "mine.py", "ring:2");
  await fill("ids", "1,2");
  await press("2 starts", 1);
  await press("1 receives Elect(candidate: 2) from 2", 2);
  await check();
  await page.getByText("Every property holds").waitFor();

  write("mine.py", source.replace("ctx.send(NEXT, Elect(ctx.id))", "pass"));
  await page.getByText("mine.py has changed, and was loaded again. Only 1 of 2 moves").waitFor();
  assert.equal(await page.locator("#check").count(), 0);
  write("mine.py", `${source}\ndef (`);
  await page
    .getByRole("alert")
    .getByText(/SyntaxError/)
    .waitFor();
  assert.equal(await page.locator("main").count(), 0);
  write("mine.py", source);
  await page.getByText("Every move still applies.").waitFor();
  await reaches(page, "2 / 2");

  // The check is asked for before the page can have noticed the change.
  await page.route(/version/, () => {});
  write("rule.py", "SLIP = 1\n");
  await check();
  await page.getByText("Some schedule from step 2 breaks a property").waitFor();
});

test("a file of properties that changes is loaded again, whatever the algorithm", async (t) => {
  const state = (/** @type {string} */ truth) =>
    writeFileSync(
      join(folder, "rules.py"),
      `from jeton import always\n@always\ndef mine(world):\n    return ${truth}\n`,
    );
  state("True");
  const { page, check } = await open(t, "echo", "path:2", "--properties", "rules.py");
  await check();
  await page.getByText("Every property holds").waitFor();
  state("(");
  await page
    .getByRole("alert")
    .getByText(/SyntaxError/)
    .waitFor();
  assert.equal(await page.locator("main").count(), 0);
  state("True");
  await page.getByText("rules.py has changed").waitFor();
  await page.route(/version/, () => {});
  state("False");
  await check();
  await page.getByText("“mine” is violated.").waitFor();
});

test("a check has the bounds of jeton check, and names them", async (t) => {
  // One request for each node is too few to break causal order.
  const { page, check } = await open(t, "causal-count");
  await check();
  await page.getByText("“causal order” is violated.").waitFor();
  await page.selectOption("[name=algorithm]", "paxos");
  await page.locator("#check").waitFor({ state: "detached" });
  await check();
  assert.match(await page.innerText("#check"), /ballots=2/);
});

test("before the first move, no property has a tick and there is no outcome", async (t) => {
  const { page } = await open(t, "lamport-as-printed");
  assert.match(await panel(page, "Properties"), /\? at most one inside/);
  assert.equal(await page.locator(".holds").count(), 0);
});

test("a run can still be saved once the studio has ended", async (t) => {
  const { page, button, press, stop } = await open(t, "echo", "path:2");
  await press(/starts/, 1);
  await stop();
  await button("Undo").click();
  await page.getByText("the studio has ended").waitFor();
  assert.match(await saved(button("Save trace")), /"event":"start"/);
});

test("Esc keeps a drawing, even one whose ids clash", async (t) => {
  const { page, button } = await open(t, "echo");
  await button("Draw").click();
  const sketch = page.getByLabel("Drawing");
  for (const x of [100, 300, 300]) await sketch.click({ position: { x, y: 100 } });
  await page.keyboard.type("1");
  await page.getByText("Ids are whole numbers, all different.").waitFor();
  await page.keyboard.press("Escape");
  await page.locator("[name=network][placeholder=drawn]").waitFor();
  await button("Draw").click();
  assert.equal(await sketch.locator("circle").count(), 2);
});

test("a crashed node receives nothing, and messages to it are lost", async (t) => {
  const { page, press, fill } = await open(t, "chang-roberts", "ring:3");
  await fill("ids", "10,20,30");
  await press("10 starts", 1);
  await press("Crash 20", 2);
  await press("30 starts", 3);
  assert.deepEqual(await page.locator(".move").allInnerTexts(), ["10 receives Elect(30) from 30"]);
  await press("10 receives Elect(30) from 30", 4);
  assert.match(await panel(page, "Counters"), /3 sent, 0 in transit/);
});

test("a setup that is refused leaves no run to check or save, and can be undone", async (t) => {
  const { page, button, press } = await open(t, "echo", "star:4");
  await page.locator(".move").first().click();
  await reaches(page, "1 / 1");
  await page.selectOption("[name=algorithm]", "chang-roberts");
  await page.getByRole("alert").getByText(/ring/).waitFor();
  assert.equal(await button("Save trace").count(), 0);
  await press("Undo", 1);
  assert.equal(await page.inputValue("[name=algorithm]"), "echo");
});

test("the work outlives a reload and a change of settings, and a saved trace opens", async (t) => {
  const { page, button, press, fill } = await open(t, "chang-roberts", "ring:3");
  await fill("ids", "10,20,30");
  await press("10 starts", 1);
  await press("20 starts", 2);
  await fill("initiators", "10");
  await page.getByText("Only 1 of 2 moves still apply: 20 has no start to make.").waitFor();
  await page.reload();
  await reaches(page, "1 / 1");
  assert.equal(await page.inputValue("[name=ids]"), "10,20,30");
  await press("Undo", 2);
  assert.equal(await page.inputValue("[name=initiators]"), "");

  for (const words of [
    "run ghs random:5,7 --ports random --seed 3 --ids 9007199254740993,4,3,2,1",
    "run static-credits star:3 --requests 5",
    "run floodset complete:3",
    "run raft complete:3 --partition 1/2,3@1..5",
    "run paxos complete:3 --crash 1@0.5..3",
    "run echo path:3 --except terminates",
    "check credit-ring-as-printed complete:3",
  ]) {
    jeton(`${words} --trace saved.jsonl`);
    const steps = (/** @type {string} */ trace) =>
      trace
        .split("\n")
        .slice(1)
        .map((line) => line.replace(/^{"time":[\d.]+,/, "{"));
    const expected = steps(readFileSync(join(folder, "saved.jsonl"), "utf8"));
    const { length } = expected.filter((line) => line.includes('"event"'));
    await page.setInputFiles("[type=file]", join(folder, "saved.jsonl"));
    await reaches(page, `${length} / ${length}`);
    assert.deepEqual(steps(await saved(button("Save trace"))), expected);
  }
  await page.setInputFiles("[type=file]", PYTHON);
  await page
    .getByRole("alert")
    .getByText(/chang_roberts.py: .*trace/)
    .waitFor();
});

test("a double click makes one move, and a long check can be cancelled", async (t) => {
  const { page, button, press, fill, check } = await open(t, "lamport", "complete:2");
  // The second click comes after the first move. It is made up, since on a busy machine two real
  // clicks lie too far apart to count as a double click.
  await press(/calls Acquire/, 1);
  await page.locator(".move").first().dispatchEvent("click", { detail: 2 });
  await press("Undo", 0);
  assert.ok(await button("Undo").isDisabled());

  await fill("network", "complete:9");
  const answered = page.waitForResponse(/check/);
  await check();
  await page.waitForTimeout(600);
  await button("Cancel the check").click();
  await page.getByText("The check was cancelled.").waitFor();
  assert.equal((await (await answered).json()).check.stopped, "interrupted");
});

test("a network is drawn by dragging, weighed, saved and reopened", async (t) => {
  const { page, button, fill } = await open(t, "ghs");
  await button("Draw").click();
  const sketch = page.getByLabel("Drawing");
  const corners = [
    { x: 100, y: 100 },
    { x: 400, y: 100 },
    { x: 250, y: 300 },
  ];
  for (const position of corners) await sketch.click({ position });
  for (const [node, weight] of ["4", "0.004", "9"].entries()) {
    const [sourcePosition, targetPosition] = [corners[node], corners[(node + 1) % 3]];
    await sketch.dragTo(sketch, { sourcePosition, targetPosition });
    await page.keyboard.type(weight);
  }
  await page.reload();
  await button("Use this network").waitFor();
  // No key may reach the run behind the dialog.
  await page.evaluate(() => /** @type {HTMLElement} */ (document.activeElement).blur());
  await page.keyboard.press("t");
  assert.equal(await page.evaluate(() => document.documentElement.style.colorScheme), "light");
  writeFileSync(join(folder, "drawn.json"), await saved(button("Save network")));
  assert.equal(JSON.parse(jeton("run ghs drawn.json --json").stdout).outcome.tree_weight, 4.004);
  await button("Use this network").click();
  await page.locator("[name=network][placeholder=drawn]").waitFor();
  await fill("ids", "7,5,6");

  await button("Draw").click();
  assert.deepEqual(await sketch.locator("text").allTextContents(), [
    "4",
    "0.004",
    "9",
    "7",
    "5",
    "6",
  ]);
  await button("Use this network").click();
  assert.equal(await page.inputValue("[name=ids]"), "7,5,6");
  await page.getByLabel("Speed").selectOption("100");
  await button("Play").click();
  await page.getByText(/[567] is the leader\. The tree weighs 4\.004\./).waitFor();
});

test("the studio works through a forwarded port, and still wants its token", async (t) => {
  const { url, stop } = await studio("echo", "path:2");
  const tunnel = createServer((near) => {
    const far = connect(Number(url.port), url.hostname);
    for (const end of [near, far]) end.on("error", () => end.destroy());
    near.pipe(far).pipe(near);
  });
  t.after(() => {
    stop();
    tunnel.close();
  });
  await once(tunnel.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (tunnel.address());
  const page = await visit(t, `http://localhost:${port}/${url.search}`);
  await page.locator(".move").click();
  await reaches(page, "1 / 1");
  assert.equal((await fetch(`http://127.0.0.1:${port}/`)).status, 403);
});
