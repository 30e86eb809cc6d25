// Faults, time, outputs and users' properties, on the page and in the studio.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  EXAMPLES,
  folder,
  GOLD,
  jeton,
  pageOf,
  panel,
  picture,
  reaches,
  saved,
  studio,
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

/** @param {import("node:test").TestContext} t @param {string[]} words */
async function drive(t, ...words) {
  const { url, stop } = await studio(...words);
  t.after(stop);
  const page = await visit(t, url.href);
  await reaches(page, "0 / 0");
  // With reduced motion a picture shows each move at once. Playwright cannot ask that of Firefox.
  await page.evaluate(() => {
    const real = matchMedia.bind(window);
    window.matchMedia = (query) => real(query.includes("reduced-motion") ? "all" : query);
  });
  let step = 0;
  /** @param {string | RegExp} name */
  const button = (name) => page.getByRole("button", { name, exact: true }).first();
  /** Makes one move for each name. @param {(string | RegExp)[]} names */
  const make = async (...names) => {
    for (const name of names) {
      await button(name).click();
      await reaches(page, `${++step} / ${step}`);
    }
  };
  /** @param {string} name @param {string} value */
  const fill = async (name, value) => {
    await page.locator(`[name=${name}]`).selectText();
    await page.keyboard.type(value);
    await Promise.all([page.waitForResponse(/step/), page.keyboard.press("Enter")]);
    await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
  };
  await fill("ids", "ascending");
  const moves = () => page.locator(".move:enabled").allInnerTexts();
  return { page, button, make, fill, moves };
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

test("a partition shows as links that lose every message, and a crash does not", async (t) => {
  const legend = async (/** @type {string} */ fault) =>
    texts(await visit(t, pageOf(`run raft complete:5 --ids ascending ${fault}`)), "Network", true);
  assert.ok((await legend("--partition 1,2/3,4,5@0..30")).includes("loses every message"));
  assert.ok(!(await legend("--crash 1@0.5..15")).includes("loses every message"));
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

test("figure 8 ends with a leader that lacks a committed entry", async (t) => {
  const params = "--param terms=4 --param entries=2 --param candidates=2";
  const page = await visit(t, pageOf(`check raft-commits-old-term complete:3 ${params}`, 1));
  const rows = await logs(page);
  assert.equal(rows.filter((row) => row.endsWith(" leads 4 2")).length, 1);
  assert.equal(rows.filter((row) => row.endsWith(" 1*")).length, 1);
  const remarks = (await texts(page, "Space and time")).join(" ");
  for (const term of [1, 2, 3, 4]) assert.ok(remarks.includes(`Lead(${term})`), remarks);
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
  const red = (await picture(page, "Network")).filter(({ stroke }) => stroke === DANGER);
  assert.equal(red.length, 2);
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
