// Warming up the JIT. A browser compiles code as it runs it, which would make the first steps
// of a long run twice as slow as the rest. So the pictures are drawn off screen while the page opens.

import type { Causality } from "../model/causality";
import type { Point } from "../model/recording";
import type { Axis } from "./axis";
import { CanvasPen } from "./canvas";
import type { Layout } from "./layout";
import { drawNetwork } from "./network";
import type { Scene } from "./scene";
import { drawSpaceTime } from "./spacetime";

/** A shorter run is drawn quickly in any case. */
const LONG_RUN = 10_000;
const ROUNDS = 24;
const MOST_MS = 300;
const SIZE: Point = [1200, 400];

export function warmUp(scene: Scene, layout: Layout, axis: Axis, causality: Causality) {
  const { length } = scene.run.events;
  if (length < LONG_RUN) return;
  const canvas = Object.assign(document.createElement("canvas"), {
    width: SIZE[0],
    height: SIZE[1],
  });
  const context = canvas.getContext("2d", { alpha: false });
  const deadline = performance.now() + MOST_MS;
  for (let round = 1; context && round <= ROUNDS && performance.now() < deadline; round++) {
    const position = Math.floor((length * round) / (ROUNDS + 1));
    const [pen, instant] = [new CanvasPen(context, 1), { ...scene, position }];
    const cone = round % 2 ? causality.cone(position - 1) : null;
    causality.vector(position - 1);
    drawNetwork(pen, SIZE, { zoom: 1, x: 0, y: 0 }, instant, layout);
    drawSpaceTime(pen, SIZE, { zoom: 1, x: 0, y: 0 }, instant, axis, cone);
    // This discards the marks before they are made into pixels.
    context.reset();
  }
}
