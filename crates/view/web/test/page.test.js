import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addressOf, folder, jeton, PYTHON, picture, reaches, useBrowser } from "./harness.js";

const visit = useBrowser();
const GOLD = "#f5c211";
// Claims travel 4 + 3 + 2 + 1 hops and the announcement 4: 14 messages, after 4 starts.
const RING = "run chang-roberts ring:4 --ids descending --delay unit";

/** @param {import("node:test").TestContext} t @param {string} words */
function open(t, words, status = 0) {
  const run = jeton(`${words} --html page.html`);
  assert.equal(run.status, status, run.stderr);
  return visit(t, addressOf("page.html"));
}

/** @param {import("./harness.js").Page} page @param {string} name */
const panel = (page, name) => page.getByRole("region", { name, exact: true }).innerText();

test("plays to the end, where the leader is crowned and the count meets its bound", async (t) => {
  const page = await open(t, RING);
  await reaches(page, "0 / 18");
  for (const key of "+++ ") await page.keyboard.press(key);
  await reaches(page, "18 / 18");
  await page.getByRole("button", { name: "Play" }).waitFor();
  assert.match(
    await panel(page, "Counters"),
    /14 sent, 0 in transit[\s\S]*at most n\(n\+1\)\/2 \+ n = 14/,
  );
  const crowns = (await picture(page, "Network")).filter(
    ({ tag, fill }) => tag === "polygon" && fill === GOLD,
  );
  assert.equal(crowns.length, 1);
});

test("stepping back and scrubbing restore an earlier instant", async (t) => {
  const page = await open(t, RING);
  await page.keyboard.press("ArrowRight");
  await reaches(page, "1 / 18");
  const first = await page.locator("main").innerText();
  assert.match(first, /4 starts\s+sends Elect\(4\) to 3/);
  assert.deepEqual(await page.locator("del, ins").allInnerTexts(), ["Passive", "Candidate"]);
  await page.getByRole("slider").fill("12");
  await reaches(page, "12 / 18");
  assert.notEqual(await page.locator("main").innerText(), first);
  await page.keyboard.press("Shift+ArrowLeft");
  await page.getByRole("button", { name: "Step back" }).click();
  await reaches(page, "1 / 18");
  assert.equal(await page.locator("main").innerText(), first);
});

test("a ring is drawn round, and a kind of message can be hidden", async (t) => {
  const page = await open(t, RING);
  await page.getByRole("slider").fill("4");
  const drawn = await picture(page, "Network");
  const [top, right, bottom, left] = ["4", "3", "2", "1"].map(
    (id) => drawn.filter(({ text }) => text === id)[0],
  );
  assert.ok(top.x === bottom.x && left.y === right.y && top.y < left.y && left.x < top.x);
  assert.ok(drawn.some(({ text }) => text === "Elect(4)"));
  await page.keyboard.press("1");
  assert.ok((await picture(page, "Network")).every(({ text }) => text !== "Elect(4)"));
});

test("a clicked event shows its past and future, and the times that ShiViz is given", async (t) => {
  jeton("run echo grid:2x3 --trace echo.jsonl");
  jeton("view echo.jsonl --shiviz echo.log");
  const lines = readFileSync(join(folder, "echo.log"), "utf8").split("\n").slice(2);
  /** @type {Record<string, number>[]} */
  const clocks = lines
    .filter((_, index) => index % 2)
    .map((line) => JSON.parse(line.split(" ")[1]));
  /** @type {(a: number, b: number) => boolean} */
  const precedes = (a, b) =>
    a !== b && Object.entries(clocks[a]).every(([host, count]) => count <= (clocks[b][host] ?? 0));
  /** @type {(event: number) => number} */
  const chain = (event) =>
    1 + Math.max(0, ...[...clocks.keys()].filter((other) => precedes(other, event)).map(chain));

  const page = await open(t, "replay echo.jsonl");
  const dots = async () =>
    (await picture(page, "Space and time")).filter(
      ({ tag, fill, x }) => x > 0 && fill !== "none" && (tag === "circle" || tag === "rect"),
    );
  const chosen = 7;
  const { x, y } = (await dots())[chosen];
  await page.locator(".space-time canvas").click({ position: { x, y } });
  await reaches(page, "8 / 15");
  const colour = (/** @type {number} */ event) =>
    precedes(chosen, event)
      ? "#c25400"
      : event === chosen || precedes(event, chosen)
        ? "#0072b2"
        : "#ffffff";
  const expected = [...clocks.keys()].map(colour);
  assert.equal(new Set(expected).size, 3);
  assert.deepEqual(
    (await dots()).map(({ fill }) => fill),
    expected,
  );
  const known = (await page.innerText("#vector"))
    .split(" ")
    .map((entry) => entry.split(":"))
    .filter(([, count]) => count !== "0");
  assert.deepEqual(
    Object.fromEntries(known.map(([id, count]) => [`n${id}`, Number(count)])),
    clocks[chosen],
  );
  assert.equal(await page.innerText("#lamport"), String(chain(chosen)));
});

test("a counterexample opens at the broken property, in words", async (t) => {
  const page = await open(t, "check ricart-agrawala-tie-yields complete:2", 1);
  assert.match(await page.innerText("#cursor"), /^(\d+) \/ \1$/);
  assert.match(
    await page.getByRole("alert").innerText(),
    /“at most one inside” is violated\. At step \d+: /,
  );
  const rings = (await picture(page, "Network")).filter(
    ({ tag, fill }) => tag === "circle" && fill === GOLD,
  );
  assert.equal(new Set(rings.map(({ x, y }) => `${x} ${y}`)).size, 2);
});

test("a starvation's loop is marked, and play goes round it", async (t) => {
  const page = await open(
    t,
    "check credit-ring-eager-mark complete:3 --param buffer=1 --param outbox=2,1",
    1,
  );
  const [, first, last] =
    (await page.getByRole("alert").innerText()).match(/Steps (\d+) to (\d+) repeat for ever/) ?? [];
  await reaches(page, `${last} / ${last}`);
  assert.doesNotMatch(await panel(page, "Counters"), /exactly/);
  assert.ok(
    (await picture(page, "Space and time")).some(({ text }) => text === "repeats for ever"),
  );
  await page.getByRole("button", { name: "Play" }).click();
  await reaches(page, `${first} / ${last}`);
});

test("a window shows what the whole trace shows at the same step", async (t) => {
  jeton("run naimi-trehel complete:4 --requests 3 --trace lock.jsonl");
  const views = [];
  for (const [option, step] of [
    ["..", "25"],
    ["21..30", "5"],
  ]) {
    const page = await open(t, `view lock.jsonl --window ${option}`);
    await page.getByRole("slider").fill(step);
    views.push([
      await page.innerText("#cursor"),
      await panel(page, "Node"),
      await panel(page, "Counters"),
    ]);
  }
  assert.deepEqual(views[1], views[0]);
});

test("a foreign trace without times or states is drawn, and its text stays text", async (t) => {
  const text = "</script><b>&<!--";
  jeton("run echo path:2 --ids 9007199254740993,2 --trace foreign.jsonl");
  const path = join(folder, "foreign.jsonl");
  const [header, ...rest] = readFileSync(path, "utf8").trim().split("\n");
  const lines = rest.map((line) => {
    const { time, state, ...event } = JSON.parse(line.replaceAll("Question", text));
    return JSON.stringify(event);
  });
  const renamed = header
    .replace('"echo"', `"${text}"`)
    .replace('"network":{', `"network":{"labels":["${text}","\\u0000"],`);
  writeFileSync(path, [renamed, ...lines].join("\n"));
  const page = await open(t, "view foreign.jsonl");
  await page.keyboard.press("ArrowRight");
  assert.equal(await page.innerText("h1"), text);
  assert.ok(
    (await panel(page, "Last step")).includes(`9007199254740993 starts\n\nsends ${text} to 2`),
  );
  for (const name of /** @type {const} */ (["Network", "Space and time"])) {
    const drawn = await picture(page, name);
    assert.ok(drawn.some((element) => element.text === text));
    assert.ok(drawn.every(({ tag }) => !["script", "b", "parsererror"].includes(tag)));
  }
});

test("the dark theme reaches the page and its pictures", async (t) => {
  const page = await open(t, RING);
  await page.keyboard.press("t");
  assert.equal(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    "rgb(13, 16, 21)",
  );
  assert.equal((await picture(page, "Network"))[1].fill, "#171b22");
});

test("a page never replaces its trace", () => {
  jeton(`${RING} --trace kept.jsonl`);
  for (const command of ["view kept.jsonl", "replay kept.jsonl", `${RING} --trace kept.jsonl`]) {
    assert.equal(jeton(`${command} --html ./kept.jsonl`).status, 2);
  }
  assert.equal(jeton("replay kept.jsonl").status, 0);
});

test("the canvas shows after a jump, a zoom and a new theme what it would show at once", async (t) => {
  const pixels = [];
  for (const detour of [true, false]) {
    const page = await open(t, "run echo random:200,300");
    const network = page.getByRole("region", { name: "Network" });
    const frame = () => page.evaluate(() => new Promise(requestAnimationFrame));
    if (detour) {
      await page.getByRole("slider").fill("500");
      await network.getByRole("button", { name: "Zoom in" }).click();
      await network.getByRole("button", { name: "Zoom out" }).click();
    } else await page.keyboard.press("t");
    await page.getByRole("slider").fill("100");
    await frame();
    const read = () =>
      network
        .locator("canvas")
        .evaluate((canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());
    if (detour) await page.keyboard.press("t");
    await frame();
    const whole = await read();
    await network.getByRole("button", { name: "Zoom in" }).click();
    assert.ok((await read()) !== whole);
    pixels.push(whole);
  }
  assert.ok(pixels[0] === pixels[1]);
});

test("a diagram that has scrolled draws every event in view", async (t) => {
  const page = await open(t, "run token-ring ring:2 --requests 100");
  await page.getByRole("slider").fill("300");
  const drawn = await picture(page, "Space and time");
  const isEvent = (/** @type {(typeof drawn)[0]} */ { tag, fill, x, width }) =>
    x > 0 && (tag === "circle" ? fill !== "none" : tag === "rect" && width === 11);
  const xs = drawn.filter(isEvent).map(({ x, width }) => x + width / 2);
  // A step every 22 pixels, from one edge to the other.
  assert.ok(
    xs.every((x, index) => Math.abs(x - xs[0] - 22 * index) < 0.1),
    String(xs),
  );
  assert.ok(xs[0] < 60 && xs[xs.length - 1] > 1310);
});

test("a Python algorithm is drawn, with its first states only if its file is named", async (t) => {
  jeton("run --trace python.jsonl --html run.html", PYTHON, "ring:3");
  jeton("view python.jsonl --html named.html --algorithm", PYTHON);
  jeton("view python.jsonl --html bare.html");
  for (const name of ["run", "named", "bare"]) {
    const page = await visit(t, addressOf(`${name}.html`));
    assert.equal(await page.innerText("h1"), "chang_roberts.py");
    assert.equal(/status\s+passive/.test(await panel(page, "Node")), name !== "bare");
    await page.keyboard.press("End");
    await page.getByRole("region", { name: "Node" }).getByText("names 3 leader").waitFor();
  }
});
