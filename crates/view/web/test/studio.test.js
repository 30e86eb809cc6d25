import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folder, jeton, PYTHON, reaches, saved, studio, useBrowser } from "./harness.js";

const visit = useBrowser();

/** @param {import("node:test").TestContext} t @param {string[]} words */
async function open(t, ...words) {
  const { url, stop } = await studio(...words);
  t.after(stop);
  const page = await visit(t, url.href);
  await reaches(page, "0 / 0");
  /** @param {string} name */
  const button = (name) => page.getByRole("button", { name, exact: true });
  /** Clicks a button and waits for the step that it leads to. @param {string} name @param {number} step */
  const press = async (name, step) => {
    await button(name).click();
    await reaches(page, `${step} / ${step}`);
  };
  /** @param {string} name @param {string} value */
  const fill = async (name, value) => {
    await page.fill(`[name=${name}]`, value);
    await Promise.all([page.waitForResponse(/step/), page.keyboard.press("Enter")]);
  };
  return { page, button, press, fill };
}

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
  await page.getByText("Every property holds on every schedule from here").waitFor();
  await page.getByRole("button", { name: /^Drop/ }).click();
  await reaches(page, "2 / 2");
  await button("Check every schedule from here").click();
  await page.getByText("Some schedule from here breaks a property").waitFor();
  assert.match(await page.getByRole("alert").first().innerText(), /every request is served/);
  await press("Restart", 0);
  await button("Undo").click();
  await page
    .getByRole("alert")
    .getByText(/every request is served/)
    .waitFor();
});

test("a check finds a starvation, and undo takes it back", async (t) => {
  const { page, button, press } = await open(t, "credit-ring-eager-mark");
  await button("Check every schedule from here").click();
  await page
    .getByRole("alert")
    .getByText(/repeat for ever/)
    .waitFor();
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
  await page.getByText("Every property holds on every schedule from here").waitFor();
  await press("Drop: 10 receives Elect(candidate: 20) from 20", 3);
  writeFileSync(join(folder, "python.jsonl"), await saved(button("Save trace")));
  assert.equal(jeton("replay python.jsonl --algorithm", PYTHON).status, 1);
  // The check changed nothing, so there is nothing of it to undo.
  await press("Undo", 2);
  await press("Undo", 1);
});
