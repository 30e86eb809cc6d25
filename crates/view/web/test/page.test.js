import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  addressOf,
  folder,
  GOLD,
  jeton,
  PYTHON,
  pageOf,
  panel,
  picture,
  reaches,
  useBrowser,
} from "./harness.js";

const visit = useBrowser();
// Claims travel 4 + 3 + 2 + 1 hops and the announcement 4: 14 messages, after 4 starts.
const RING = "run chang-roberts ring:4 --ids descending --delay unit";

/** @param {import("node:test").TestContext} t @param {string} words */
const open = (t, words, status = 0) => visit(t, pageOf(words, status));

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
  assert.equal((await page.innerText("#outcome")).trim(), "4 is the leader.");
  await page.keyboard.press("ArrowLeft");
  await page.locator("#outcome").waitFor({ state: "detached" });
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

test("a window opens at the time that the run had reached", async (t) => {
  jeton("run echo path:5 --delay unit --trace path.jsonl");
  // One start, then one delivery at each instant.
  const page = await open(t, "view path.jsonl --window 5..");
  assert.match(await panel(page, "Counters"), /time 3\b/);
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
  const page = await open(t, "run token-ring ring:2 --requests 1000");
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
  assert.ok(xs[0] < 60 && xs[xs.length - 1] > drawn[0].width - 30);
  // With over 5,000 steps, the picture that is saved is the part in view.
  const legend = await picture(page, "Space and time", true);
  assert.ok(legend.some(({ text }) => text?.startsWith("Only the part in view")));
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

test("a violation marks its nodes, and states its conditions and the broken assumption", async (t) => {
  const starved = await open(t, "check credit-ring-as-printed complete:3", 1);
  const [, id] =
    (await starved.getByRole("alert").innerText()).match(/node (\d) .* is never/) ?? [];
  const marked = async () => {
    const drawn = await picture(starved, "Network");
    const rings = drawn.filter(({ tag, stroke }) => tag === "circle" && stroke === "#b3261e");
    return rings.map((ring) => drawn.find(({ tag, x }) => tag === "text" && x === ring.x)?.text);
  };
  assert.deepEqual(await marked(), [id]);
  await starved.keyboard.press("Home");
  assert.deepEqual(await marked(), []);
  const page = await open(t, "check lamport complete:2 --channels unordered", 1);
  assert.equal(
    await page.innerText("#conditions"),
    "This run has unordered links and no faults. The algorithm assumes FIFO links.",
  );
});

test("a message that reaches a crashed node is a loss, which advances no clock", async (t) => {
  // Stored traces, and those of other programs, may call it a delivery.
  jeton("run echo path:2 --ids 1,2 --crash 2@0 --trace crash.jsonl");
  const path = join(folder, "crash.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replace('"drop"', '"deliver"'));
  const page = await open(t, "view crash.jsonl");
  const step = await panel(page, "Last step");
  assert.match(step, /Question from 1 is lost, since 2 has crashed/);
  assert.doesNotMatch(step, /Lamport|Vector/);
});

test("a property that was not judged says why, and has no tick", async (t) => {
  const page = await open(t, "run token-ring ring:2 --requests 1");
  const html = readFileSync(join(folder, "page.html"), "utf8");
  const unjudged = html.replace('"verdict":"holds"', '"verdict":"unjudged","reason":"left out"');
  writeFileSync(join(folder, "page.html"), unjudged);
  await page.reload();
  assert.match(await page.innerText(".properties li"), /^– .* is not judged: left out$/);
});

test("a graded page names the student, the exercise, the test and the budget", async (t) => {
  // Each node sends five ids that nobody needs.
  const wasteful = readFileSync(PYTHON, "utf8").replace(
    "ctx.send(NEXT, Elect(ctx.id))",
    "[ctx.send(NEXT, Elect(id)) for id in [0] * 5 + [ctx.id]]",
  );
  writeFileSync(join(folder, "ada.py"), wasteful);
  const exercise = 'title = "Thrift"\nproblem = "election"\ntopology = "one-way-ring"\n';
  writeFileSync(join(folder, "thrift.toml"), `${exercise}[[check]]\non = "ring:1"\nmessages = 2\n`);
  assert.equal(jeton("grade thrift.toml ada.py --pages pages").status, 1);
  const page = await visit(t, addressOf("pages/ada.py.html"));
  await reaches(page, "8 / 8");
  assert.equal(
    await page.getByRole("alert").innerText(),
    "ada.py fails “Thrift”, in the test check ring:1: 7 messages, over the budget of 2.",
  );
});

test("Python's values read as they were written, and a traceback keeps its lines", async (t) => {
  const source = `from jeton import NEXT, Node
class Mine(Node):
    problem = "election"
    topology = "one-way-ring"
    def __init__(self, ctx):
        self.seen = {}
    def start(self, ctx):
        self.seen[7] = "yes"
        ctx.send(NEXT, ("Elect", 2))
    def receive(self, port, message, ctx):
        return 1 / 0
`;
  writeFileSync(join(folder, "mine.py"), source);
  const page = await open(t, "run mine.py ring:1", 1);
  assert.match(await page.innerText(".notice pre"), /^Traceback.*\n +File .*line 11, in receive\n/);
  await page.getByRole("slider").fill("1");
  assert.match(await panel(page, "Last step"), /sends Elect\(2\) to 1/);
  assert.deepEqual(await page.locator("del, ins").allInnerTexts(), ["yes", "{}"]);
});

test("a matrix is a table, and a message is named without its layers' wrappers", async (t) => {
  const causal = await open(t, "run echo path:2 --ids 1,2 --with causal");
  await causal.keyboard.press("ArrowRight");
  await reaches(causal, "1 / 3");
  assert.match(await panel(causal, "Last step"), /sends Question with \[\[0, 0\], \[0, 0\]\] to 2/);
  assert.deepEqual(await causal.locator(".matrix tr").allInnerTexts(), ["0\t1", "0\t0"]);
  assert.deepEqual(await causal.locator(".matrix ins").allInnerTexts(), ["1"]);
  const staged = await open(t, "run tree-to-election path:2 --ids 13,2");
  await staged.keyboard.press("End");
  await staged.getByText("2 receives Down(13) from 13").waitFor();
});
