// The network at one instant.

import { neighbour, type Point } from "../model/recording";
import { isToken, type Message } from "../model/run";
import type { Standing } from "../model/standing";
import { abridge, clip, count, field } from "../model/values";
import type { Layout } from "./layout";
import { type Pen, textWidth } from "./pen";
import type { Camera, Scene, Spot } from "./scene";
import { along, arrow, clamp, cross, crown, distance, Room, token } from "./shapes";
import { BLACK, GOLD, kindColour, nodeColour } from "./theme";

/** With more messages in view than this, they are drawn without their text. */
const MOST_LABELS = 40;
/** Below this radius a node has no room for text. */
const LEGIBLE = 9;
/** Below this one it has none for an outline or an arrowhead either. */
const SPECK = 5;
/** The least distance between two messages on one link. */
const SPACING = 19;

/** One drawing of the network. Returns what can be clicked in it. */
export function drawNetwork(
  pen: Pen,
  size: Point,
  camera: Camera,
  scene: Scene,
  layout: Layout,
): Spot[] {
  const picture = new NetworkPicture(pen, size, camera, scene, layout);
  picture.drawLinks();
  picture.drawTree();
  // Where nodes are mere dots, a crowd of messages would bury them.
  if (picture.radius < LEGIBLE) picture.drawMessages();
  picture.drawNodes();
  if (picture.radius >= LEGIBLE) picture.drawMessages();
  picture.drawCaptions();
  return picture.spots;
}

function project(
  [width, height]: Point,
  camera: Camera,
  { points, extent, stretch }: Layout,
): Point[] {
  const margin = points.length > 100 ? 20 : 52;
  const room = [Math.max(1, width - 3 * margin), Math.max(1, height - 2 * margin)];
  const scale = Math.min(room[0] / (extent[0] || 1e-9), room[1] / (extent[1] || 1e-9));
  const spanX = Math.min(room[0], extent[0] * scale * stretch) * camera.zoom;
  const spanY = Math.min(room[1], extent[1] * scale * stretch) * camera.zoom;
  const [fullX, fullY] = [width * camera.zoom, height * camera.zoom];
  camera.x = clamp(camera.x, 0, fullX - width);
  camera.y = clamp(camera.y, 0, fullY - height);
  return points.map(([x, y]) => [
    fullX / 2 + (x - 0.5) * spanX - camera.x,
    fullY / 2 + (y - 0.5) * spanY - camera.y,
  ]);
}

class NetworkPicture {
  readonly spots: Spot[] = [];
  private readonly points: Point[];
  readonly radius: number;
  private readonly cursor: number;
  private readonly standings: Standing[];
  private readonly room = new Room();
  /** The nodes in view. */
  private readonly shown: number[];

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    camera: Camera,
    private readonly scene: Scene,
    private readonly layout: Layout,
  ) {
    const points = project(size, camera, layout);
    const lengths = Float64Array.from(layout.links, ({ a, b }) => distance(points[a], points[b]));
    const short = lengths.sort()[lengths.length >> 2] ?? distance(points[0], points[1] ?? [0, 0]);
    const share = camera.zoom * Math.sqrt((size[0] * size[1]) / points.length);
    this.points = points;
    this.radius = clamp(
      Math.min(0.27 * short, 0.2 * share),
      points.length > 60 ? 3 : points.length > 24 ? 6 : LEGIBLE,
      23,
    );
    this.cursor = Math.floor(scene.position);
    this.standings = points.map((_, node) => scene.run.standing(node, this.cursor));
    this.shown = [...points.keys()].filter((node) => this.isInView(points[node]));
  }

  private isInView([x, y]: Point): boolean {
    return x > -30 && y > -30 && x < this.size[0] + 30 && y < this.size[1] + 30;
  }

  /** Where the link from `a` to `b` heads: to `b`, or off the edge of a torus. */
  private heading(a: number, b: number): Point {
    const { points, layout, radius } = this;
    return layout.wraps(a, b) ? along(points[a], points[b], -(radius + 26)) : points[b];
  }

  drawLinks() {
    const { pen, points, scene } = this;
    const style = { stroke: scene.theme.link, width: this.radius < LEGIBLE ? 1 : 2 };
    for (const { a, b, wraps } of this.layout.links) {
      pen.line(points[a], this.heading(a, b), { ...style, dashed: wraps });
      if (wraps) pen.line(points[b], this.heading(b, a), { ...style, dashed: true });
    }
  }

  /** An arrow to each parent: solid once the node has indicated it, dashed while only its state does. */
  drawTree() {
    const { pen, points, radius, scene } = this;
    for (const [node, standing] of this.standings.entries()) {
      const dashed = standing.parent === undefined;
      const port = dashed ? field(standing.state, "parent") : standing.parent;
      const parent =
        typeof port === "number" ? neighbour(scene.run.recording.network, node, port) : undefined;
      if (parent === undefined) continue;
      const width = clamp(radius / (dashed ? 7 : 4.5), dashed ? 1 : 1.75, 4.5);
      const style = { stroke: scene.theme.ink, width, dashed: dashed && radius >= LEGIBLE };
      if (radius < SPECK) {
        pen.line(points[node], this.heading(node, parent), style);
        continue;
      }
      const short = this.layout.wraps(node, parent) ? 0 : radius + 1;
      arrow(
        pen,
        points[node],
        this.heading(node, parent),
        short,
        clamp(radius * 0.7, 6, 14),
        style,
      );
    }
  }

  drawNodes() {
    const { pen, radius } = this;
    const { run, theme, node: picked } = this.scene;
    const acting = run.events[this.cursor - 1]?.node;
    for (const node of this.shown) {
      const [at, standing, id] = [this.points[node], this.standings[node], run.ids[node]];
      if (node === acting) pen.circle(at, radius + 12, { fill: theme.past, opacity: 0.25 });
      if (standing.section === "inside")
        pen.circle(at, radius + 7, { fill: GOLD, stroke: theme.ink, width: 1.5 });

      if (node === picked)
        pen.circle(at, radius + 10, { stroke: theme.ink, width: 2, dashed: true });
      const fill = nodeColour(this.scene, standing);
      const isSpeck = radius < SPECK;
      const stroke = isSpeck ? undefined : theme.name === "dark" ? theme.paper : BLACK;
      pen.circle(at, radius, {
        fill: isSpeck && fill === theme.blank ? theme.link : fill,
        stroke,
        width: radius < LEGIBLE ? 0.75 : 1.75,
        opacity: standing.crashed ? 0.4 : 1,
      });
      if (radius >= LEGIBLE) {
        if (standing.halted) pen.circle(at, radius - 3, { stroke: BLACK });
        const size = Math.min(radius * 0.95, (radius * 2.6) / id.length);
        pen.text(at, id, { fill: BLACK, size, bold: true });
        this.room.claim(at, 1.7 * radius, 1.7 * radius);
      }
      if (standing.crashed) cross(pen, at, radius, { stroke: theme.danger, width: 3 });
      this.spots.push({ at, radius: radius + 3, target: { node } });
    }
    for (const node of this.shown) this.drawEmblems(node);
  }

  private drawEmblems(node: number) {
    const { pen, radius, scene } = this;
    const [[x, y], standing] = [this.points[node], this.standings[node]];
    const size = Math.max(9, radius * 0.65);
    const isNamed = standing.leader === scene.run.ids[node];
    if (isNamed || (standing.parent === null && standing.leader === undefined)) {
      const at: Point = [x, y - radius - size * 0.55];
      this.room.claim([x, at[1] - 6], 2 * size, size * 0.7);
      if (isNamed) crown(pen, at, size);
      else
        pen.text([x, y - radius - 10], "root", {
          fill: scene.theme.ink,
          size: 13,
          bold: true,
          halo: scene.theme.paper,
        });
    }
    if (standing.hasToken) token(pen, [x + radius, y - radius * 0.8], size * 0.85);
  }

  /** How much of its link `message` has covered, with `ahead` others in front of it. */
  private progress({ sent, ends }: Message, ahead: number): number {
    const { position, run } = this.scene;
    const waiting = 0.62 / (1 + ahead * 0.6);
    if (run.isTimed && ends < Infinity)
      return 0.15 + (0.75 * (position - sent - 1)) / (ends - sent);
    return waiting + (1 - waiting) * Math.max(0, position - ends);
  }

  drawMessages() {
    const { points, radius, scene } = this;
    const queues = new Map<number, { length: number; last: number }>();
    const placed: { message: Message; at: Point; towards: Point }[] = [];
    for (const message of scene.run.inTransit(this.cursor)) {
      if (scene.hidden.has(message.kind)) continue;
      const { from, to } = message;
      const queue = queues.get(from * points.length + to) ?? { length: 0, last: Infinity };
      const heading = this.heading(from, to);
      const ends = this.layout.wraps(from, to) ? 1 : 2;
      const free = Math.max(0, distance(points[from], heading) - ends * radius);
      let covered = this.progress(message, queue.length) * free;
      if (Math.abs(queue.last - covered) < SPACING) covered = Math.max(0, queue.last - SPACING);
      queues.set(from * points.length + to, { length: queue.length + 1, last: covered });
      const aside = Math.min(7, radius / 2);
      const at = along(points[from], heading, radius + covered, aside);
      const towards = along(points[from], heading, radius + covered + 10, aside);
      if (this.isInView(at)) placed.push({ message, at, towards });
    }
    const size = clamp(radius * 0.55, placed.length > 200 ? 2.2 : 4, 10);
    for (const { message, at, towards } of placed) {
      const fill = kindColour(scene.theme, scene.run, message.kind);
      const dart = () => [
        along(at, towards, size * 1.2),
        along(at, towards, -size, size * 0.85),
        along(at, towards, -size * 0.45),
        along(at, towards, -size, -size * 0.85),
      ];
      if (isToken(message.kind)) token(this.pen, at, Math.max(8, size * 1.3));
      else if (size < 3)
        this.pen.box([Math.round(at[0]) - 1, Math.round(at[1]) - 1], [3, 3], 0, { fill });
      else
        this.pen.polygon(dart(), {
          fill,
          stroke: radius < LEGIBLE ? undefined : scene.theme.paper,
        });
      this.spots.push({ at, radius: size + 4, target: { message: message.number } });
      if (placed.length <= MOST_LABELS) this.room.claim(at, size * 1.4, size * 1.4);
    }
    if (placed.length > MOST_LABELS || radius < LEGIBLE) return;
    for (const { message, at, towards } of placed) {
      const text = abridge(message);
      const sides = [0.5, -0.5, 0.25, 0.75].map((turn) =>
        beside(at, bearing(at, towards) + turn * Math.PI, size + 2, text, 14),
      );
      this.label(sides, text, kindColour(scene.theme, scene.run, message.kind), 14, true);
    }
  }

  /** Writes `text` at the first of `places` that is free, if any is. */
  private label(places: Point[], text: string, fill: string, size: number, bold = false) {
    const width = textWidth(text, size);
    const fits = ([x, y]: Point) =>
      x > width / 2 && x < this.size[0] - width / 2 && y > size / 2 && y < this.size[1] - size / 2;
    const at = places.find((place) => fits(place) && this.room.claim(place, width, size));
    if (at) this.pen.text(at, text, { fill, size, bold, halo: this.scene.theme.paper });
  }

  /** Weights, and under each node its name or its class, so that colour never speaks alone. */
  drawCaptions() {
    const { points, radius } = this;
    const { run, theme, colouring } = this.scene;
    if (radius < LEGIBLE || this.shown.length > 150) return;
    for (const { a, b, weight } of this.layout.links) {
      const [from, to] = [points[a], this.heading(a, b)];
      const places = [0.5, 0.35, 0.65].map((share) => along(from, to, distance(from, to) * share));
      if (weight !== undefined && this.isInView(places[0]))
        this.label(places, count(weight), theme.muted, 13);
    }
    const bearings = new Map(this.shown.map((node) => [node, [] as number[]]));
    for (const { a, b } of this.layout.links) {
      bearings.get(a)?.push(bearing(points[a], this.heading(a, b)));
      bearings.get(b)?.push(bearing(points[b], this.heading(b, a)));
    }
    for (const [node, taken] of bearings) {
      const name = run.recording.network.labels?.[node];
      const text = clip(
        name && name !== run.ids[node] ? name : colouring.classOf(this.standings[node]),
        20,
      );
      const places = clearings(taken).map((angle) =>
        beside(points[node], angle, radius + 9, text, 13),
      );
      this.label(places, text, theme.muted, 13);
    }
  }
}

const bearing = (from: Point, to: Point) => Math.atan2(to[1] - from[1], to[0] - from[0]);

/** Directions that keep clear of the `taken` ones, the clearest first. */
function clearings(taken: number[]): number[] {
  const closeness = (angle: number) =>
    Math.max(0, ...taken.map((other) => Math.cos(other - angle)));
  const eighths = [0, 4, 2, 6, 1, 3, 7, 5].map((eighth) => (eighth * Math.PI) / 4);
  return eighths.sort((a, b) => Math.round(100 * (closeness(a) - closeness(b)))).slice(0, 5);
}

/** The middle of a text whose nearest edge is `gap` from a point, in this direction. */
function beside([x, y]: Point, angle: number, gap: number, text: string, size: number): Point {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [halfWidth, halfHeight] = [textWidth(text, size) / 2, size / 2];
  return [
    x + cos * gap + clamp(2 * cos, -1, 1) * halfWidth,
    y + sin * gap + clamp(2 * sin, -1, 1) * halfHeight,
  ];
}
