// The words in the network's picture, each in room that nothing else has taken.

import { abridge } from "../model/messages";
import type { Point } from "../model/recording";
import type { Message } from "../model/run";
import { clip, count } from "../model/values";
import { bearing, beside, clearings, Room } from "./labels";
import type { Layout, Link } from "./layout";
import { type Pen, textWidth } from "./pen";
import { isInView, type Projection } from "./projection";
import type { Scene } from "./scene";
import { along, clamp, distance } from "./shapes";

/** A class is not written beside more nodes than this. */
const MOST_ALIKE = 20;

export interface Placed {
  message: Message;
  at: Point;
  /** A point straight ahead of it. */
  towards: Point;
}

export class Captions {
  readonly room = new Room();
  /** Of the letters, which grow with the nodes. */
  private readonly height: number;

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    private readonly projection: Projection,
    private readonly scene: Scene,
    private readonly layout: Layout,
  ) {
    const { points, radius, shown } = projection;
    this.height = Math.round(clamp(radius * 0.7, 13, 19));
    for (const node of shown) this.room.reserve(points[node], 1.8 * radius, 1.8 * radius);
  }

  /** Keeps text off the link from `a` to `b`. */
  protect(a: number, b: number) {
    const [from, to] = [this.projection.points[a], this.projection.heading(a, b)];
    const length = distance(from, to);
    for (let ahead = 0; ahead < length; ahead += Math.max(6, length / 60))
      this.room.reserve(along(from, to, ahead), 4, 4);
  }

  /** Writes `text` at the first of `places` that is free or, if it `must`, where it covers least. */
  private write(places: Point[], text: string, fill: string, bold = false, must = false) {
    const { height: size, room } = this;
    const width = textWidth(text, size) * (bold ? 1.15 : 1);
    const inside = places.filter(
      ([x, y]) =>
        x > width / 2 &&
        x < this.size[0] - width / 2 &&
        y > size / 2 &&
        y < this.size[1] - size / 2,
    );
    const at =
      inside.find((place) => room.claim(place, width, size)) ??
      (must ? room.claimBest(inside, width, size) : undefined);
    if (at) this.pen.text(at, text, { fill, size, bold, halo: this.scene.theme.paper });
  }

  message({ message, at, towards }: Placed, gap: number, fill: string) {
    const text = abridge(message);
    const sides = [0.5, -0.5, 0.25, 0.75].map((turn) =>
      beside(at, bearing(at, towards) + turn * Math.PI, gap, text, this.height),
    );
    this.write(sides, text, fill, true);
  }

  /** The weight of a link of the tree is bold, stands beside its arrow, and is never left out. */
  weight({ a, b, weight }: Link, isInTree: boolean) {
    const [from, to] = [this.projection.points[a], this.projection.heading(a, b)];
    const on = [0.5, 0.4, 0.6, 0.3, 0.7].map((part) => along(from, to, distance(from, to) * part));
    if (weight === undefined || !isInView(on[0], this.size)) return;
    const text = count(weight);
    const aside = on.flatMap((at) =>
      [-0.5, 0.5].map((turn) =>
        beside(at, bearing(from, to) + turn * Math.PI, this.height * 0.4, text, this.height),
      ),
    );
    const { ink, muted } = this.scene.theme;
    if (isInTree) this.write(aside, text, ink, true, true);
    else this.write([...on, ...aside], text, muted);
  }

  /** Beside each node its name or its class, so that colour never speaks alone, and its `facts`. */
  names(classOf: (node: number) => string, facts: (node: number) => string[]) {
    const { points, radius, shown, heading } = this.projection;
    const { run, theme } = this.scene;
    const bearings = new Map(shown.map((node) => [node, [] as number[]]));
    for (const { a, b } of this.layout.links) {
      bearings.get(a)?.push(bearing(points[a], heading(a, b)));
      bearings.get(b)?.push(bearing(points[b], heading(b, a)));
    }
    const classes = shown.map(classOf);
    // That a node is awake goes without saying, and so does a class that most of a crowd share.
    const isUsual = (name: string) =>
      name === "awake" || classes.filter((other) => other === name).length > MOST_ALIKE;
    for (const [node, taken] of bearings) {
      const label = run.recording.network.labels?.[node];
      const isNamed = label && label !== run.ids[node];
      const name = isNamed ? [label] : isUsual(classOf(node)) ? [] : [classOf(node)];
      const text = [...name, ...facts(node).slice(0, 2)].map((part) => clip(part, 20)).join(", ");
      if (!text) continue;
      const gap = radius + (this.scene.inViolation.has(node) ? 15 : 6);
      const places = clearings(taken).map((angle) =>
        beside(points[node], angle, gap, text, this.height),
      );
      this.write(places, text, theme.muted);
    }
  }
}
