// Faults, time, outputs and users' properties, on the page and in the studio.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  EXAMPLES,
  folder,
  GOLD,
  jeton,
  openStudio,
  pageOf,
  panel,
  picture,
  reaches,
  saved,
  useBrowser,
} from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

const visit = useBrowser();
const [DANGER, LINK] = ["#b3261e", "#aab2bf"];
const MAEKAWA = join(EXAMPLES, "python/maekawa.py");

/** Without their halos. @param {Page} page @param {"Network" | "Space and time"} name */
const texts = async (page, name, ofLegend = false) =>
  (await picture(page, name, ofLegend)).flatMap(({ text, stroke }) =>
    text && !stroke ? [text] : [],
  );

/** Each row of the table of logs, with a star on what is committed. @param {Page} page */
const logs = (page) =>
  page.locator(".logs tr:not(.muted)").evaluateAll((rows) =>
    rows.map((row) =>
      [...row.children]
        .map((cell) => `${cell.textContent?.trim()}${cell.matches(".committed") ? "*" : ""}`)
        .join(" ")
        .trim(),
    ),
  );

/** A studio whose ids ascend. @param {import("node:test").TestContext} t @param {string[]} words */
async function drive(t, ...words) {
  const driver = await openStudio(visit, t, words);
  await driver.fill("ids", "ascending");
  return driver;
}

test("a node that is down leaves a gap in its line, and one that is dead ends it", async (t) => {
  const words = "run raft complete:5 --ids ascending --crash 1@1..3 --crash 2@2";
  const page = await visit(t, pageOf(words));
  await page.keyboard.press("End");
  const drawn = await picture(page, "Space and time");
  const lines = drawn.filter(({ stroke, line }) => stroke === LINK && line[1] === line[3]);
  const heights = [...new Set(lines.map(({ line }) => line[1]))].sort((a, b) => a - b);
  const [first, second, third] = heights.map((y) => lines.filter(({ line }) => line[1] === y));
  assert.deepEqual([first.length, second.length, third.length], [2, 1, 1]);
  assert.ok(first[0].line[2] < first[1].line[0]);
  assert.ok(second[0].line[2] < third[0].line[2]);
  assert.ok((await texts(page, "Space and time", true)).includes("restarts"));
});

/** How many links are drawn as losing every message. @param {Page} page */
const severed = async (page) =>
  (await picture(page, "Network")).filter(({ tag, stroke }) => tag === "line" && stroke === DANGER)
    .length;

test("a partition or a cut is drawn for just its period, in a window too, and chance losses are not", async (t) => {
  const run = "run raft complete:5 --ids ascending --trace parted.jsonl";
  const page = await visit(t, pageOf(`${run} --partition 1,2/3,4,5@2..8 --cut 3to4@6..10`));
  const times = readFileSync(join(folder, "parted.jsonl"), "utf8")
    .split("\n")
    .flatMap((line) => line.match(/^{"time":([\d.]+)/)?.[1] ?? []);
  const before = (/** @type {number} */ time) => times.filter((it) => Number(it) < time).length;
  for (const cursor of [2, 6, 8, 10].flatMap((time) => [before(time), before(time) + 1])) {
    const time = Number(times[cursor - 1]);
    const links = (time >= 2 && time < 8 ? 2 * 3 : 0) + (time >= 6 && time < 10 ? 1 : 0);
    await page.getByRole("slider").fill(String(cursor));
    await reaches(page, `${cursor} / ${times.length}`);
    assert.equal(await severed(page), links);
  }
  assert.ok((await texts(page, "Space and time")).includes("partition 1, 2 | 3, 4, 5"));
  const part = await visit(t, pageOf(`view parted.jsonl --window ${before(8) + 1}..`));
  assert.equal(await part.innerText("#cuts"), "In force: cut 3→4.");
  const lossy = await visit(t, pageOf(`${run} --loss 0.4`));
  assert.ok(!(await texts(lossy, "Network", true)).includes("loses every message"));
});

test("a partition made in the studio is kept by stepping back, saving and opening", async (t) => {
  const { page, button, make, moves, check } = await drive(t, "echo", "complete:3");
  await make("1 starts");
  await button("Cut off 3").click();
  await make(/to 3 is lost$/, /^2 receives/);
  await check();
  await page.locator("#check").waitFor();
  await button("Undo").click();
  await page.locator("#check").waitFor({ state: "detached" });
  await button("Heal").click();
  await make(/^3 receives/);
  writeFileSync(join(folder, "parted.jsonl"), await saved(button("Save trace")));
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await button("Take over from step 2").click();
  await reaches(page, "2 / 2");
  assert.equal(await severed(page), 2);

  const viewed = await visit(t, pageOf("view parted.jsonl"));
  for (const links of [0, 2, 2, 0]) {
    assert.equal(await severed(viewed), links);
    await viewed.keyboard.press("ArrowRight");
  }

  jeton("run echo complete:3 --ids ascending --partition 3 --max-events 1 --trace open.jsonl");
  await page.bringToFront();
  await page.setInputFiles("[type=file]", join(folder, "open.jsonl"));
  await reaches(page, "1 / 1");
  assert.deepEqual(await moves(), ["2 receives Question from 1", "Question from 1 to 3 is lost"]);
  await check();
  await page.getByText("from step 1, with every link healed and no further fault").waitFor();
});

test("rounds are bands, in a window too, and decisions stand beside the nodes", async (t) => {
  const page = await visit(t, pageOf("run floodset complete:3 --trace rounds.jsonl"));
  await page.keyboard.press("End");
  const bands = async (/** @type {Page} */ page) =>
    (await texts(page, "Space and time")).filter((text) => /^round|time/.test(text));
  assert.deepEqual(await bands(page), ["round 0", "round 1", "round 2"]);
  const decisions = (await texts(page, "Network")).filter((text) => /decides \d/.test(text));
  assert.equal(decisions.length, 3);
  // Three first states, then two ticks, three rounds and six deliveries in round 0.
  const part = await visit(t, pageOf("view rounds.jsonl --window 16.."));
  await part.keyboard.press("ArrowRight");
  assert.match(await panel(part, "Last step"), /computes round 1/);
  assert.deepEqual(await bands(part), ["round 1", "round 2"]);
});

test("outputs and suspicions are shown, and carried into a window", async (t) => {
  const source = join(EXAMPLES, "python/two_phase_commit.py");
  jeton("run", source, "complete:2", "--ids", "ascending", "--trace", "outputs.jsonl");
  const outputs = await visit(t, pageOf("view outputs.jsonl"));
  await outputs.keyboard.press("End");
  for (const name of /** @type {const} */ (["Network", "Space and time"]))
    assert.equal((await texts(outputs, name)).filter((it) => /decide /.test(it)).length, 2);

  jeton("run two-phase-commit complete:3 --ids ascending --crash 1 --trace dead.jsonl");
  const page = await visit(t, pageOf("view dead.jsonl"));
  await page.keyboard.press("End");
  const suspicions = async (/** @type {Page} */ page) =>
    (await texts(page, "Network")).filter((text) => text === "?").length;
  assert.equal(await suspicions(page), 2);
  const last = (await page.locator("#cursor").innerText()).split(" ")[0];
  const part = await visit(t, pageOf(`view dead.jsonl --window ${last}..`));
  await part.keyboard.press("End");
  assert.equal(await suspicions(part), 2);
});

test("figure 8 is told step by step, and ends with a leader that lacks a committed entry", async (t) => {
  const params = "--param terms=4 --param entries=2 --param candidates=2 --threads 1";
  const page = await visit(t, pageOf(`check raft-commits-old-term complete:3 ${params}`, 1));
  const rows = await logs(page);
  assert.equal(rows.filter((row) => row.endsWith(" leads 4 2")).length, 1);
  assert.equal(rows.filter((row) => row.endsWith(" 1*")).length, 1);
  const story = await page.locator(".milestones li").allInnerTexts();
  assert.deepEqual(
    story.map((line) => line.replace(/^\d+\s*node \d /, "").replace(/\s/g, " ")).sort(),
    [
      "appends index 1 (term 1)",
      "appends index 1 (term 2)",
      "commits index 1",
      "copies index 1 (term 1)",
      ...[1, 2, 3, 4].map((term) => `leads term ${term}`),
    ],
  );
  const remarks = (await texts(page, "Space and time")).join(" ");
  for (const term of [1, 2, 3, 4]) assert.ok(remarks.includes(`Lead(${term})`), remarks);
  await page.locator(".milestones button").first().click();
  await page.getByText("indicates Lead(1)").waitFor();
});

test("Raft's terms, leaders and logs follow the moves, through a restart and a cut", async (t) => {
  const { page, button, make, fill, moves } = await drive(t, "raft", "complete:3");
  await fill("params", "terms=3 entries=2 heartbeats=false");
  await make("1 starts", /^2 receives Request/, /^1 receives Vote/, /^1 calls/);
  assert.deepEqual(await logs(page), ["1 leads 1 1", "2 1", "3 0"]);
  const crowns = async () =>
    (await picture(page, "Network")).filter(({ tag, fill }) => tag === "polygon" && fill === GOLD);
  assert.equal((await crowns()).length, 1);
  assert.ok((await texts(page, "Network")).includes("Leader, term 1"));
  while ((await logs(page))[0] !== "1 leads 1 1*") await make(/^[12] receives Append/);

  await button("Cut off 3").click();
  const toThird = async () => (await moves()).filter((move) => /^3 receives|to 3/.test(move));
  await button(/to 3 is lost$/).waitFor();
  assert.ok((await toThird()).every((move) => move.endsWith("is lost")));
  assert.equal(await severed(page), 2);
  await button("Undo").click();
  await button(/^3 receives Request/).waitFor();

  await make("Crash, to restart 1");
  assert.equal((await logs(page))[0], "1 down 1 1*");
  assert.equal((await crowns()).length, 0);
  await make(/^Drop: 3 receives/);
  assert.match(await panel(page, "Last step"), /lost with its sender/);
  // The log is durable, but the role and the commit index are not.
  await make("1 restarts");
  assert.equal((await logs(page))[0], "1 1 1");
  writeFileSync(join(folder, "raft.jsonl"), await saved(button("Save trace")));
  assert.doesNotMatch(jeton("replay raft.jsonl").stderr, /diverges/);
});

test("a leader that has not heard of a later one is marked as stale", async (t) => {
  const { page, make, fill } = await drive(t, "raft", "complete:3");
  await fill("params", "terms=3 candidates=2");
  await make("1 starts", /^2 receives Request/, /^1 receives Vote/, /^2 times out/);
  await make(/^3 receives Request.* from 2$/, /^2 receives Vote/);
  assert.deepEqual(await logs(page), ["1 stale 1", "2 leads 2", "3 2"]);
});

test("first states, rounds and a crash between two sends refute a short FloodSet", async (t) => {
  const { page, button, make, moves } = await drive(t, "floodset-one-round-short", "complete:3");
  assert.deepEqual(
    await moves(),
    [0, 1].map((it) => `1 gets its first state, choosing ${it}`),
  );
  await make(/choosing 0/, /choosing 1/, /choosing 1/, "round 0 begins", "1 computes round 0");
  assert.equal(await button(/^Crash, to restart/).count(), 0);
  await make("Crash 1", "2 computes round 0", "3 computes round 0", "round 0 is computed");
  await make(/^2 receives.* 1$/, /^2 receives.* 3$/, /^Drop: 3 receives.* 1$/, /^3 receives.* 2$/);
  await make("round 1 begins", "2 computes round 1", "3 computes round 1");
  assert.match(await page.getByRole("alert").innerText(), /“agreement” is violated/);
  assert.match(await page.locator("#conditions").innerText(), /FIFO links, rounds, and crashes\./);
});

test("a perfect detector suspects only the dead, and restores who comes back", async (t) => {
  const { page, make, moves } = await drive(t, "two-phase-commit", "complete:2");
  assert.ok(!(await moves()).some((move) => move.includes("suspects")));
  await make("Crash, to restart 1", /^2 suspects 1/);
  assert.match(await panel(page, "Node"), /suspects 1/);
  await make(/^1 restarts/, /^2 no longer suspects 1/);
  assert.doesNotMatch(await panel(page, "Node"), /suspects/);
});

test("time passes only when nothing is overdue", async (t) => {
  const { page, make, fill, moves } = await drive(t, "bully", "complete:2");
  await fill("initiators", "1");
  assert.deepEqual(await moves(), ["1 starts"]);
  await make("1 starts", "time passes");
  assert.deepEqual(await moves(), ["2 receives Election from 1"]);
  await make(/^Duplicate/, /^2 receives/);
  assert.ok((await texts(page, "Space and time")).includes("time 1"));
});

test("the timing can be changed, and comes with a trace", async (t) => {
  const { page, check } = await drive(t, "bully", "complete:2");
  await check();
  await page.getByText("Every property holds").waitFor();
  await page.selectOption("[name=timing]", "asynchronous");
  await page.locator("#check").waitFor({ state: "detached" });
  await check();
  await page.getByText("breaks a property").waitFor();
  jeton("run bully complete:2 --trace bounded.jsonl");
  await page.setInputFiles("[type=file]", join(folder, "bounded.jsonl"));
  await page.locator("#outcome").waitFor();
  assert.equal(await page.inputValue("[name=timing]"), "bounded");
});

test("a message to oneself is offered and drawn, and a user's property is judged", async (t) => {
  const { page, make } = await drive(t, MAEKAWA, "complete:3");
  await make("1 calls Acquire");
  const loops = (await picture(page, "Network")).filter(
    ({ tag, stroke }) => tag === "circle" && stroke === LINK,
  );
  assert.equal(loops.length, 1);
  await make("1 receives Request from itself");
  assert.match(await panel(page, "Node"), /own port/);
  assert.match(await panel(page, "Properties"), /votes_arrive/);
  await make(/^Drop: 1 receives Vote/);
  await page.getByRole("button", { name: "Check every schedule from here" }).click();
  await page.getByRole("alert").getByText("“votes_arrive” is violated.").waitFor();
});

test("each side of a coin is a move", async (t) => {
  const { fill, moves } = await drive(t, "itai-rodeh", "ring:3");
  await fill("params", "values=2");
  const first = (await moves()).filter((move) => move.startsWith("1 "));
  assert.deepEqual(first, ["1 starts, choosing 0", "1 starts, choosing 1"]);
});

test("a check that an assumption bounds says what it left out and did not judge", async (t) => {
  const { page, button } = await drive(t, "ben-or", "complete:2");
  await button("Check every schedule from here").click();
  assert.match(await page.locator("#check").innerText(), /^Not judged: .*termination.*left out/);
});
