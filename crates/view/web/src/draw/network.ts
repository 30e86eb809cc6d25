// The network at one instant.

import { neighbour, type Point } from "../model/recording";
import type { Message } from "../model/run";
import type { Standing } from "../model/standing";
import { abridge, clip, count } from "../model/values";
import { bearing, beside, clearings, Room } from "./labels";
import type { Layout } from "./layout";
import { type Pen, textWidth } from "./pen";
import { isInView, LEGIBLE, type Projection, project } from "./projection";
import type { Camera, Scene, Spot } from "./scene";
import { along, arrow, clamp, cross, crown, dart, distance, token } from "./shapes";
import { BLACK, GOLD, Palette } from "./theme";

/** With more messages in view than this, they are drawn without their text. */
const MOST_LABELS = 40;
/** With more than this, they are dots. */
const MOST_DARTS = 600;
/** With more in transit than this, they would be one blot, so only a sample is drawn. */
const MOST_DOTS = 4000;
/** A class is not written beside more nodes than this. */
const MOST_ALIKE = 20;
/** Below this radius a node has no room for an outline or an arrowhead. */
const SPECK = 5;
/** Below this one it is a square of a few pixels. */
const PIXEL = 2;
/** The least distance between two messages on one link. */
const SPACING = 19;

interface Placed {
  message: Message;
  at: Point;
  /** A point straight ahead of it. */
  towards: Point;
}

/** One drawing of the network. Returns what can be clicked in it. */
export function drawNetwork(
  pen: Pen,
  size: Point,
  camera: Camera,
  scene: Scene,
  layout: Layout,
): Spot[] {
  const projection = project(size, camera, layout);
  const picture = new NetworkPicture(pen, size, projection, scene, layout);
  pen.layer("ground", [projection, scene.theme], (pen) => picture.drawLinks(pen));
  picture.drawTree();
  const messages = picture.placeMessages();
  // Messages would bury nodes that are mere dots, and a crowd of them any node.
  const areBeneath = projection.radius < LEGIBLE || messages.length > MOST_LABELS;
  if (areBeneath) picture.drawMessages(messages);
  picture.drawNodes();
  if (!areBeneath) {
    picture.drawMessages(messages);
    picture.labelMessages(messages);
  }
  picture.drawCaptions();
  return picture.spots;
}

class NetworkPicture {
  readonly spots: Spot[] = [];
  private readonly points: Point[];
  private readonly radius: number;
  private readonly cursor: number;
  private readonly standings: Standing[];
  private readonly room = new Room();
  private readonly shown: number[];
  private readonly palette: Palette;

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    { points, radius, shown }: Projection,
    private readonly scene: Scene,
    private readonly layout: Layout,
  ) {
    this.points = points;
    this.radius = radius;
    this.shown = shown;
    this.cursor = Math.floor(scene.position);
    this.standings = points.map((_, node) => scene.run.standing(node, this.cursor));
    this.palette = new Palette(scene);
  }

  /** Where the link from `a` to `b` heads: to `b`, or off the edge of a torus. */
  private heading(a: number, b: number): Point {
    const { points, layout, radius } = this;
    return layout.wraps(a, b) ? along(points[a], points[b], -(radius + 26)) : points[b];
  }

  drawLinks(pen: Pen) {
    const { points, scene } = this;
    pen.box([0, 0], this.size, 0, { fill: scene.theme.paper });
    const style = { stroke: scene.theme.link, width: this.radius < LEGIBLE ? 1 : 2 };
    for (const { a, b, wraps } of this.layout.links) {
      pen.line(points[a], this.heading(a, b), { ...style, dashed: wraps });
      if (wraps) pen.line(points[b], this.heading(b, a), { ...style, dashed: true });
    }
  }

  /** An arrow to each parent: solid once the node has indicated it, dashed while only its state does. */
  drawTree() {
    const { pen, points, radius, scene } = this;
    for (let node = 0; node < points.length; node++) {
      const standing = this.standings[node];
      const dashed = standing.parent === undefined;
      const port = dashed ? scene.run.parentIn(standing.state) : standing.parent;
      if (typeof port !== "number") continue;
      const parent = neighbour(scene.run.recording.network, node, port);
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
    const { pen, radius, shown, standings } = this;
    for (const node of shown) this.drawHalos(node);
    if (radius < SPECK) {
      // Hundreds of nodes, of which a step changes one at most.
      const looks = shown.map(
        (node) => standings[node].crashed || this.palette.node(standings[node]),
      );
      pen.layer("nodes", [this.points, this.scene.theme, ...looks], (pen) => {
        for (const node of shown) this.drawNode(pen, node);
      });
    } else for (const node of shown) this.drawNode(pen, node);
    for (const node of shown) {
      this.drawEmblems(node);
      this.spots.push({ at: this.points[node], radius: radius + 3, target: { node } });
    }
  }

  private drawHalos(node: number) {
    const { pen, radius } = this;
    const { run, theme, node: picked } = this.scene;
    const at = this.points[node];
    const standing = this.standings[node];
    if (this.cursor > 0 && node === run.events.nodes[this.cursor - 1])
      pen.circle(at, radius + 12, { fill: theme.past, opacity: 0.25 });
    if (standing.section === "inside")
      pen.circle(at, radius + 7, { fill: GOLD, stroke: theme.ink, width: 1.5 });
    if (node === picked) pen.circle(at, radius + 10, { stroke: theme.ink, width: 2, dashed: true });
  }

  private drawNode(pen: Pen, node: number) {
    const { radius } = this;
    const { run, theme } = this.scene;
    const at = this.points[node];
    const standing = this.standings[node];
    const colour = this.palette.node(standing);
    const isSpeck = radius < SPECK;
    const style = {
      fill: isSpeck && colour === theme.blank ? theme.link : colour,
      stroke: isSpeck ? undefined : theme.name === "dark" ? theme.paper : BLACK,
      width: radius < LEGIBLE ? 0.75 : 1.75,
      opacity: standing.crashed ? 0.4 : 1,
    };
    if (radius < PIXEL) pen.box([at[0] - 1.5, at[1] - 1.5], [3, 3], 0, style);
    else pen.circle(at, radius, style);
    if (radius >= LEGIBLE) {
      const id = run.ids[node];
      if (standing.halted) pen.circle(at, radius - 3, { stroke: BLACK });
      const size = Math.min(radius * 0.95, (radius * 2.6) / id.length);
      pen.text(at, id, { fill: BLACK, size, bold: true });
      this.room.claim(at, 1.7 * radius, 1.7 * radius);
    }
    if (standing.crashed) cross(pen, at, radius, { stroke: theme.danger, width: 3 });
  }

  private drawEmblems(node: number) {
    const { pen, radius, scene } = this;
    const standing = this.standings[node];
    const isNamed = standing.leader === scene.run.ids[node];
    const isRoot = standing.parent === null && standing.leader === undefined;
    if (!isNamed && !isRoot && !standing.hasToken) return;
    const [x, y] = this.points[node];
    const size = Math.max(9, radius * 0.65);
    if (isNamed || isRoot) {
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
    if (run.isTimed && ends < run.events.length)
      return 0.15 + (0.75 * (position - sent - 1)) / (ends - sent);
    return waiting + (1 - waiting) * Math.max(0, position - ends);
  }

  /** The messages in view. */
  placeMessages(): Placed[] {
    const { points, radius, scene } = this;
    const queues = new Map<number, { length: number; last: number }>();
    const placed = [];
    const inTransit = scene.run.inTransit(this.cursor);
    const sampled = MOST_DOTS / inTransit.length;
    for (const message of inTransit) {
      // Multiples of the golden ratio spread evenly, and keep a message in the sample as it moves.
      const isLeftOut = (message.number * 0.6180339887) % 1 > sampled && !message.isToken;
      if (isLeftOut || scene.hidden.has(message.kind)) continue;
      const { from, to } = message;
      const queue = queues.get(from * points.length + to) ?? { length: 0, last: Infinity };
      const heading = this.heading(from, to);
      const ends = heading === points[to] ? 2 : 1;
      const free = Math.max(0, distance(points[from], heading) - ends * radius);
      let covered = this.progress(message, queue.length) * free;
      if (Math.abs(queue.last - covered) < SPACING) covered = Math.max(0, queue.last - SPACING);
      queues.set(from * points.length + to, { length: queue.length + 1, last: covered });
      // Between nodes that touch, a message passes beside them.
      const aside = free > 0 ? Math.min(7, radius / 2) : radius + 2;
      const at = along(points[from], heading, radius + covered, aside);
      const towards = along(points[from], heading, radius + covered + 10, aside);
      if (isInView(at, this.size)) placed.push({ message, at, towards });
    }
    return placed;
  }

  private messageSize(among: number): number {
    return clamp(this.radius * 0.55, among > 200 ? 2.2 : 4, 10);
  }

  drawMessages(placed: Placed[]) {
    const { pen, radius, palette } = this;
    const size = this.messageSize(placed.length);
    const stroke = radius < LEGIBLE ? undefined : this.scene.theme.paper;
    const isSpeck = size < 3 || placed.length > MOST_DARTS;
    for (const { message, at, towards } of placed) {
      const fill = palette.kind(message.kind);
      if (message.isToken) token(pen, at, Math.max(8, size * 1.3));
      else if (isSpeck) pen.box([at[0] - 1, at[1] - 1], [3, 3], 0, { fill });
      else dart(pen, at, towards, size, { fill, stroke });
      this.spots.push({ at, radius: size + 4, target: { message: message.number } });
    }
  }

  labelMessages(placed: Placed[]) {
    const size = this.messageSize(placed.length);
    for (const { at } of placed) this.room.claim(at, size * 1.4, size * 1.4);
    for (const { message, at, towards } of placed) {
      const text = abridge(message);
      const sides = [0.5, -0.5, 0.25, 0.75].map((turn) =>
        beside(at, bearing(at, towards) + turn * Math.PI, size + 2, text, 14),
      );
      this.label(sides, text, this.palette.kind(message.kind), 14, true);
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
      if (weight !== undefined && isInView(places[0], this.size))
        this.label(places, count(weight), theme.muted, 13);
    }
    const bearings = new Map(this.shown.map((node) => [node, [] as number[]]));
    for (const { a, b } of this.layout.links) {
      bearings.get(a)?.push(bearing(points[a], this.heading(a, b)));
      bearings.get(b)?.push(bearing(points[b], this.heading(b, a)));
    }
    const classes = this.shown.map((node) => colouring.classOf(this.standings[node]));
    // That a node is awake goes without saying, and so does a class that most of a crowd share.
    const isUsual = (name: string) =>
      name === "awake" || classes.filter((other) => other === name).length > MOST_ALIKE;
    for (const [node, taken] of bearings) {
      const [label, name] = [
        run.recording.network.labels?.[node],
        colouring.classOf(this.standings[node]),
      ];
      const isNamed = label && label !== run.ids[node];
      if (!isNamed && isUsual(name)) continue;
      const text = clip(isNamed ? label : name, 20);
      const places = clearings(taken).map((angle) =>
        beside(points[node], angle, radius + 9, text, 13),
      );
      this.label(places, text, theme.muted, 13);
    }
  }
}
