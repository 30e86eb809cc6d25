import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { EXAMPLES, folder, jeton, pageOf, picture, settles, useBrowser } from "./harness.js";

const visit = useBrowser();
const INK = "#14181f";
const BACKBONE = join(EXAMPLES, "backbone.gml");

/** @typedef {Awaited<ReturnType<typeof picture>>} Drawn */

/** The ids' places. @param {Drawn} drawn */
const nodesOf = (drawn) =>
  drawn.flatMap(({ tag, x, y, size }, index) =>
    tag === "circle" && drawn[index].stroke === INK && drawn[index].fill !== "none"
      ? [{ id: drawn.slice(index).find(({ text }) => text)?.text, x, y, radius: size }]
      : [],
  );

/** @param {Drawn} drawn */
const treeArrows = (drawn) => drawn.filter(({ tag, stroke }) => tag === "line" && stroke === INK);

/** @param {import("node:test").TestContext} t */
async function openGhs(t) {
  const page = await visit(t, pageOf("run ghs", 0, BACKBONE));
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.keyboard.press("End");
  return page;
}

test("a minimum tree on a map shows every weight, clear of its arrows, and every node", async (t) => {
  const page = await openGhs(t);
  const drawn = await picture(page, "Network");
  const nodes = nodesOf(drawn);
  const isWeight = (/** @type {Drawn[0]} */ { x, fill, isBold, text }) =>
    isBold && fill === INK && text && nodes.every((node) => node.x !== x || node.id !== text);
  const weights = drawn.filter(isWeight);
  const { largest } = JSON.parse(jeton("graph --json", BACKBONE).stdout);
  assert.equal(weights.length, 17);
  assert.equal(
    weights.reduce((sum, { text }) => sum + Number(text), 0),
    largest.mst_weight,
  );
  for (const {
    line: [x1, y1, x2, y2],
  } of treeArrows(drawn)) {
    for (let part = 0; part <= 1; part += 0.05) {
      const [x, y] = [x1 + part * (x2 - x1), y1 + part * (y2 - y1)];
      const covers = (/** @type {Drawn[0]} */ label) =>
        Math.abs(label.x - x) < 0.3 * label.size * String(label.text).length &&
        y < label.y &&
        y > label.y - 0.7 * label.size;
      assert.deepEqual(weights.filter(covers), []);
    }
  }
  for (const [index, a] of nodes.entries()) {
    for (const b of nodes.slice(0, index))
      assert.ok(Math.hypot(a.x - b.x, a.y - b.y) > 3 * a.radius);
  }
  // The last of the 18 lines is in view, at the foot of the diagram.
  const diagram = page.locator(".space-time canvas");
  const { height } = (await diagram.boundingBox()) ?? { height: 0 };
  await diagram.click({ position: { x: 20, y: height - 10 } });
  await page.getByRole("heading", { name: "Node 18" }).waitFor();
});

test("a picture fills the window, and its nodes can be dragged", async (t) => {
  const page = await openGhs(t);
  const [small] = nodesOf(await picture(page, "Network"));
  await page.keyboard.press("f");
  const [large] = nodesOf(await picture(page, "Network"));
  const canvas = page.locator(".network canvas");
  assert.ok(
    Number((await canvas.boundingBox())?.width) > 1240 && large.radius > 1.5 * small.radius,
  );
  const targetPosition = { x: 100, y: 500 };
  await canvas.dragTo(canvas, { sourcePosition: large, targetPosition });
  await page.keyboard.press("Home");
  const [moved] = nodesOf(await picture(page, "Network"));
  assert.ok(Math.hypot(moved.x - 100, moved.y - 500) < 2);
  await page.keyboard.press("Escape");
  await page.locator(".space-time").waitFor();
});

test("a saved picture is whole, with a legend in which each kind has its own look", async (t) => {
  const page = await openGhs(t);
  for (let times = 0; times < 3; times++)
    await page.getByRole("button", { name: "Zoom in" }).first().click();
  assert.equal(nodesOf(await picture(page, "Network")).length, 18);
  const steps = Number((await page.innerText("#cursor")).split(" ")[0]);
  const events = (await picture(page, "Space and time")).filter(
    ({ tag, stroke, fill }) =>
      (tag === "circle" || tag === "rect") && stroke === INK && fill !== "none",
  );
  assert.equal(events.length, steps);
  const legend = await picture(page, "Network", true);
  const kinds = ["Accept", "ChangeRoot", "Connect", "Halt", "Initiate", "Reject", "Report", "Test"];
  const looks = kinds.map((kind) => {
    const { fill, points } = legend[legend.findIndex(({ text }) => text === kind) - 1];
    return `${fill} with ${points?.split(" ").length} coordinates`;
  });
  assert.equal(new Set(looks).size, kinds.length);
  for (const entry of ["Halted", "leader", "to the parent"])
    assert.ok(legend.some(({ text }) => text === entry));
});

test("of several trees, the one that is chosen is drawn, in a window too", async (t) => {
  jeton("run parallel-trees grid:3x3 --seed 1 --trace trees.jsonl");
  const [{ ids, network }, ...events] = readFileSync(join(folder, "trees.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const [root, window] of [
    [4, ".."],
    [7, "220.."],
  ]) {
    const expected = events.flatMap(({ node, indications = [] }) =>
      indications
        .filter((/** @type {any} */ said) => said.root === root && said.parent !== null)
        .map(
          (/** @type {any} */ { parent }) => `${ids[node]}→${ids[network.ports[node][parent][0]]}`,
        ),
    );
    const page = await visit(t, pageOf(`view trees.jsonl --window ${window}`));
    await page.keyboard.press("End");
    await page.getByLabel("Tree").selectOption(String(root));
    const drawn = await picture(page, "Network");
    const nearest = (/** @type {number[]} */ [x, y]) =>
      nodesOf(drawn).sort((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y))[0]
        .id;
    const arrows = treeArrows(drawn).map(
      ({ line }) => `${nearest(line)}→${nearest(line.slice(2))}`,
    );
    assert.equal(expected.length, 8);
    assert.deepEqual(arrows.sort(), expected.sort());
  }
});

test("small weights keep their digits", async (t) => {
  writeFileSync(join(folder, "light.csv"), "source,target,weight\n1,2,0.0012\n2,3,0.00045\n");
  const page = await visit(t, pageOf("run ghs light.csv"));
  const texts = (await picture(page, "Network")).map(({ text }) => text);
  assert.ok(texts.includes("0.0012") && texts.includes("0.00045"));
});

test("steps that repaint only what they change leave what a jump would paint", async (t) => {
  const address = pageOf("run echo torus:30x30");
  const images = [];
  for (const keys of [
    [],
    ["Shift+ArrowRight", "ArrowRight", "ArrowLeft", "Shift+ArrowRight"],
    ["Shift+ArrowLeft", "Shift+ArrowLeft"],
  ]) {
    const page = await visit(t, address);
    await settles(page);
    await page.getByRole("slider").fill(String([900, 880, 920][images.length]));
    for (const key of keys) await page.keyboard.press(key);
    await settles(page);
    const read = (/** @type {HTMLCanvasElement} */ canvas) => {
      const { data = [] } =
        canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? {};
      return Array.from(
        data.filter((_, index) => index % 4 === 0),
        (red) => String.fromCharCode(red),
      ).join("");
    };
    images.push(await page.locator(".network canvas").evaluate(read));
  }
  // A line that is clipped may be smoothed a little differently.
  const [jumped, ...stepped] = images;
  for (const image of stepped)
    assert.equal(
      [...image].filter((red, at) => Math.abs(red.charCodeAt(0) - jumped.charCodeAt(at)) > 100)
        .length,
      0,
    );
});

test("no button is clipped on a phone, and notices take no room from the network", async (t) => {
  const page = await visit(t, pageOf("check lamport complete:2 --channels unordered", 1));
  await page.setViewportSize({ width: 1366, height: 650 });
  assert.ok(Number((await page.locator(".network canvas").boundingBox())?.height) > 250);
  await page.setViewportSize({ width: 360, height: 700 });
  for (const control of await page.locator("button:visible, select:visible").all()) {
    const { x = -1, width = 0 } = (await control.boundingBox()) ?? {};
    assert.ok(x >= 12 && x + width <= 348, await control.innerText());
  }
});

test("a sweep's last column is in sight on a screen and on paper", async (t) => {
  const long = join(
    folder,
    "a_network_with_a_name_that_goes_on_and_on_as_those_of_real_files_do.gml",
  );
  writeFileSync(long, readFileSync(BACKBONE));
  const page = await visit(
    t,
    pageOf("sweep ghs,extremum-to-election --runs 3 --vary delay=unit,uniform:1..9", 0, long),
  );
  const isInSight = async (/** @type {number} */ width) => {
    await page.setViewportSize({ width, height: 720 });
    const { x = 0, width: own = Infinity } =
      (await page.locator("th:text('at most')").first().boundingBox()) ?? {};
    return x + own <= width;
  };
  assert.ok(await isInSight(1024));
  // The rules for print, on the width of an A4 sheet within its margins.
  await page
    .locator("style")
    .first()
    .evaluate((style) => {
      style.textContent = String(style.textContent).replace("@media print", "@media all");
    });
  assert.ok(await isInSight(680));
});
