// The space-time diagram: a line for each node, and an arrow for each message.

import { type Causality, type Cone, Relation } from "../model/causality";
import type { Point } from "../model/recording";
import { isOnLink, isToken, type Message, type Run } from "../model/run";
import { abridge, clip, count, variant } from "../model/values";
import { type Pen, textWidth } from "./pen";
import type { Camera, Scene, Spot } from "./scene";
import { along, arrow, clamp, cross, crown, distance, Room } from "./shapes";
import { BLACK, GOLD, kindColour, nodeColour } from "./theme";

export type AxisName = "steps" | "time" | "Lamport time";

/** Where events lie from left to right. */
export interface Axis {
  name: AxisName;
  values: ArrayLike<number>;
  first: number;
  last: number;
  /** The length that one event needs on a node's line. */
  unit: number;
}

export function makeAxis(name: AxisName, run: Run, causality: Causality): Axis {
  const values = Float64Array.from(run.events, (event, index) => {
    if (name === "steps") return run.recording.skipped + index + 1;
    return name === "time"
      ? (event.time ?? 0)
      : causality.lamport[index] + Number(isOnLink(event)) / 2;
  });
  const first = values.reduce((least, value) => Math.min(least, value), values[0] ?? 1);
  const last = values.reduce((most, value) => Math.max(most, value), first);
  const busiest = run.lanes.reduce((most, lane) => Math.max(most, lane.length), 1);
  return {
    name,
    values,
    first,
    last,
    unit: name === "time" ? (last - first || 1) / busiest / 3 : 1,
  };
}

const RULER = 24;
const NOT_YET = 0.3;
/** With more arrows in view than this, they are drawn without their text. */
const MOST_LABELS = 90;
/** With more than this, they are drawn thin and plain. */
const CROWD = 200;

/** One drawing of the diagram, with the causal `cone` of the last event if one is given. */
export function drawSpaceTime(
  pen: Pen,
  size: Point,
  camera: Camera,
  scene: Scene,
  axis: Axis,
  cone: Cone | null,
): Spot[] {
  const diagram = new Diagram(pen, size, camera, scene, axis, cone);
  diagram.drawGround();
  for (const node of diagram.lanes) diagram.drawLane(node);
  diagram.drawMessages();
  diagram.drawEvents();
  diagram.drawLabels();
  diagram.drawMargins();
  return diagram.spots;
}

class Diagram {
  readonly spots: Spot[] = [];
  /** The nodes whose lines are in view. */
  readonly lanes: number[];
  private readonly cursor: number;
  private readonly gutter: number;
  /** Pixels for one unit of the axis, and from one line to the next. */
  private readonly column: number;
  private readonly row: number;
  private readonly dot: number;
  private readonly room = new Room();
  private readonly labels: [at: Point, text: string, fill: string][] = [];

  constructor(
    private readonly pen: Pen,
    private readonly size: Point,
    private readonly camera: Camera,
    private readonly scene: Scene,
    private readonly axis: Axis,
    private readonly cone: Cone | null,
  ) {
    const { run } = scene;
    const [width, height] = size;
    const units = (axis.last - axis.first) / axis.unit + 1.6;
    this.cursor = Math.floor(scene.position);
    this.gutter = 22 + 9 * run.ids.reduce((most, id) => Math.max(most, Math.min(id.length, 10)), 1);
    // By steps a column holds one event, and otherwise up to one on every line.
    const narrowest = axis.name === "steps" ? 22 : 56;
    const fitting = (width - this.gutter) / units;
    this.column = Math.max(Math.min(fitting, 90), clamp(fitting, narrowest, 90) * camera.zoom);
    this.row = clamp((height - RULER - 6) / run.ids.length, 17, 90);
    this.dot = clamp(Math.min(this.row, this.column) / 4, 2, 6.5);
    this.follow();
    camera.x = clamp(camera.x, 0, Math.max(0, units * this.column - width + this.gutter));
    camera.y = clamp(camera.y, 0, Math.max(0, run.ids.length * this.row - height + RULER + 6));
    this.lanes = [...run.ids.keys()].filter((node) => this.isLaneInView(node));
  }

  /** Scrolls just enough to keep a new current event in view. */
  private follow() {
    const { camera, size, scene } = this;
    if (camera.followed === this.cursor || scene.run.events.length === 0) return;
    camera.followed = this.cursor;
    const [x, y] = this.at(Math.max(0, this.cursor - 1));
    camera.x += x - clamp(x, size[0] * 0.25, size[0] * 0.75);
    if (y < RULER || y > size[1] - 8) camera.y += y - size[1] / 2;
  }

  private place(value: number): number {
    return (
      this.gutter + ((value - this.axis.first) / this.axis.unit + 0.8) * this.column - this.camera.x
    );
  }

  private x(event: number): number {
    if (event < 0) return this.gutter - this.camera.x;
    return this.place(this.axis.values[event] ?? this.axis.last + 0.8 * this.axis.unit);
  }

  private y(node: number): number {
    return RULER + (node + 0.5) * this.row - this.camera.y;
  }

  private at(event: number): Point {
    return [this.x(event), this.y(this.scene.run.events[event].node)];
  }

  private isLaneInView(node: number): boolean {
    return this.y(node) > RULER - 4 && this.y(node) < this.size[1] + 4;
  }

  private opacity(event: number): number {
    if (this.cone) return this.cone.relations[event] ? 1 : NOT_YET;
    return event < this.cursor ? 1 : NOT_YET;
  }

  /** The colour of the causal past or future, if `event` lies in one. */
  private tint(event: number): string | undefined {
    const { past, future } = this.scene.theme;
    const relation = this.cone?.relations[event];
    return relation === Relation.Future ? future : relation ? past : undefined;
  }

  /** The colour of a stretch from one event to a later one, if it lies wholly in the past or the future. */
  private tintBetween(from: number, to: number): string | undefined {
    const { past, future } = this.scene.theme;
    const [first, second] = [this.cone?.relations[from], this.cone?.relations[to]];
    if (first === Relation.Future || first === Relation.Itself) return future;
    return second === Relation.Past || second === Relation.Itself ? past : undefined;
  }

  drawGround() {
    const { pen, size, axis } = this;
    const { run, theme } = this.scene;
    if (run.loop !== null && axis.name === "steps") {
      const left = Math.max(0, this.x(run.loop) - this.column / 2);
      const right = this.x(run.events.length - 1) + this.column / 2;
      pen.box([left, RULER], [right - left, size[1] - RULER], 0, {
        fill: theme.danger,
        opacity: 0.1,
      });
      pen.line([left, RULER], [left, size[1]], { stroke: theme.danger, width: 2, dashed: true });
      const text = "repeats for ever";
      const at: Point = [Math.max(left, this.gutter) + textWidth(text, 14) / 2 + 6, size[1] - 10];
      this.room.claim(at, textWidth(text, 14), 14);
      pen.text(at, text, { fill: theme.danger, size: 14, bold: true });
    }
    if (this.cursor > 0) {
      const x = this.x(this.cursor - 1);
      pen.line([x, RULER], [x, size[1]], { stroke: theme.muted, opacity: 0.6 });
    }
  }

  /** A node's line, in the colour of its class between each event and the next. */
  drawLane(node: number) {
    const { pen, size } = this;
    const { run, theme } = this.scene;
    const [y, lane] = [this.y(node), run.lanes[node]];
    pen.line([0, y], [size[0], y], { stroke: theme.link });
    for (let rank = -1; rank < lane.length; rank++) {
      const event = lane[rank] ?? -1;
      const [left, right] = [
        Math.max(0, this.x(event)),
        Math.min(size[0], this.x(lane[rank + 1] ?? Infinity)),
      ];
      if (right <= left) continue;
      const standing = run.standing(node, event + 1);
      const [stroke, opacity] = [nodeColour(this.scene, standing), this.opacity(event)];
      if (this.cone) {
        const tint = this.tintBetween(event, lane[rank + 1] ?? Infinity);
        if (tint && event >= 0) pen.line([left, y], [right, y], { stroke: tint, width: 3 });
      } else if (standing.section === "inside") {
        const height = Math.min(18, this.row - 3);
        pen.box([left, y - height / 2], [right - left, height], 3, {
          fill: GOLD,
          stroke: theme.ink,
          opacity,
        });
      } else if (stroke !== theme.blank && !standing.crashed) {
        pen.line([left, y], [right, y], { stroke, width: this.dot, opacity });
      }
    }
  }

  /** Where the arrow of `message` ends: on its receiver's line only if it gets there. */
  private tip({ from, to, ends }: Message): Point {
    const short = this.scene.run.events[ends]?.event === "deliver" ? 0 : 0.3 * this.row;
    return [this.x(ends), this.y(to) - Math.sign(to - from) * short];
  }

  drawMessages() {
    const { pen, size, cone } = this;
    const { run, theme, hidden } = this.scene;
    const shown = this.lanes.flatMap((node) =>
      run.traffic[node].filter(
        ({ from, cause, ends, kind }) =>
          (from === node || !this.isLaneInView(from)) &&
          this.x(cause) < size[0] &&
          this.x(ends) > this.gutter &&
          !hidden.has(kind),
      ),
    );

    const isCrowded = shown.length > CROWD;
    for (const message of shown) {
      const { cause, ends, kind } = message;
      let [from, to]: Point[] = [[this.x(cause), this.y(message.from)], this.tip(message)];
      // In a crowd, an arrow from or to a line that is out of view is cut to a stub.
      if (isCrowded && !this.isLaneInView(message.from)) from = along(to, from, this.row);
      if (isCrowded && !this.isLaneInView(message.to)) to = along(from, to, this.row);
      const tint = this.tintBetween(cause, ends);
      const stroke = cone ? (tint ?? theme.muted) : kindColour(theme, run, kind);
      const opacity = cone ? (tint ? 1 : NOT_YET) : this.opacity(message.sent);
      const isDelivered = run.events[ends]?.event === "deliver";
      const dashed = !isDelivered || (!cone && message.sent < this.cursor && ends >= this.cursor);
      const width = isCrowded ? 1 : isToken(kind) ? 3 : 1.75;
      arrow(pen, from, to, this.dot, this.dot * 1.1 + 3, {
        stroke,
        width,
        opacity,
        dashed: dashed && !isCrowded,
      });
      if (shown.length > MOST_LABELS || this.row < 24 || opacity < 1) continue;
      const text = abridge(message);
      const places = [0.5, 0.3, 0.7].map((share) => along(from, to, distance(from, to) * share));
      const isClear = ([, y]: Point) =>
        Math.abs(((y + this.camera.y - RULER) % this.row) - this.row / 2) > 9;
      this.label(places.filter(isClear), text, stroke);
    }
  }

  /** Reserves the first of `places` that is free, if any is, for `text`. */
  private label(places: Point[], text: string, fill: string) {
    const width = textWidth(text, 13);
    const at = places.find(
      (place) => place[0] - width / 2 > this.gutter && this.room.claim(place, width, 14),
    );
    if (at) this.labels.push([at, text, fill]);
  }

  /** What each application asks and is told, where the lines are far enough apart. */
  private annotate(index: number, [x, y]: Point) {
    const { run, theme } = this.scene;
    const event = run.events[index];
    const said = [
      ...(event.event === "request" ? [event.request] : []),
      ...(event.indications ?? []),
    ];
    const text = said
      .filter(variant)
      .map((body) => abridge({ kind: variant(body)?.[0] ?? "", body }))
      .join(" ");
    if (!text || this.row < 44 || this.opacity(index) < 1) return;
    const clear = Math.max(x, this.gutter + textWidth(text, 13) / 2 + 1);
    this.label(
      [
        [clear, y - 18],
        [clear, y + 19],
      ],
      text,
      theme.muted,
    );
  }

  drawLabels() {
    const halo = this.scene.theme.paper;
    for (const [at, text, fill] of this.labels) this.pen.text(at, text, { fill, size: 13, halo });
  }

  drawEvents() {
    const { pen, dot } = this;
    const { run, theme } = this.scene;
    const mishaps = run.mishaps.filter((index) => this.isLaneInView(run.events[index].node));
    const shown = [...this.lanes.flatMap((node) => run.lanes[node]), ...mishaps].filter(
      (index) => this.x(index) >= this.gutter && this.x(index) < this.size[0] + dot,
    );
    for (const index of shown.sort((a, b) => a - b)) {
      const event = run.events[index];
      const message = run.subject(index);
      const at = event.event === "drop" && message ? this.tip(message) : this.at(index);
      const [standing, opacity] = [run.standing(event.node, index + 1), this.opacity(index)];
      if (index === this.cursor - 1) pen.circle(at, dot + 5, { stroke: theme.ink, width: 2.5 });
      if (event.event === "drop" || event.event === "crash") {
        cross(pen, at, dot + 1, { stroke: theme.danger, width: 3, opacity });
      } else if (event.event === "duplicate") {
        pen.text(at, "×2", {
          fill: theme.danger,
          size: 13,
          bold: true,
          halo: theme.paper,
          opacity,
        });
      } else {
        const fill =
          this.tint(index) ?? (this.cone ? theme.paper : nodeColour(this.scene, standing));
        const style = {
          fill,
          stroke: theme.name === "dark" && !this.cone ? BLACK : theme.ink,
          width: 1.25,
          opacity,
        };
        if (event.event === "deliver") pen.circle(at, dot, style);
        else pen.box([at[0] - dot, at[1] - dot], [2 * dot, 2 * dot], 1, style);
        const id = run.ids[event.node];
        if (standing.leader === id && run.standing(event.node, index).leader !== id) {
          crown(pen, [at[0], at[1] - dot - 7], 8, opacity);
        }
      }
      this.annotate(index, at);
      this.spots.push({ at, radius: dot + 5, target: { event: index } });
    }
  }

  /** The nodes' ids and the ruler, over whatever has scrolled beneath them. */
  drawMargins() {
    const { pen, size, axis, gutter } = this;
    const { run, theme, node: picked } = this.scene;
    pen.box([0, 0], [gutter, size[1]], 0, { fill: theme.paper });
    pen.box([0, 0], [size[0], RULER - 6], 0, { fill: theme.paper });
    for (const node of this.lanes) {
      const [y, fill] = [this.y(node), node === picked ? theme.past : theme.ink];
      pen.text([gutter - 8, y], clip(run.ids[node], 10), {
        fill,
        size: Math.min(15, this.row - 3),
        bold: true,
        anchor: "end",
      });
      this.spots.push({ at: [gutter / 2, y], radius: gutter / 2, target: { node } });
    }
    const least = Math.max((70 / this.column) * axis.unit, axis.name === "time" ? 1e-9 : 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const tick = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const leftmost = axis.first + (this.camera.x / this.column) * axis.unit;
    for (let rank = 0; rank < size[0] / 70; rank++) {
      const value = (Math.ceil(leftmost / tick) + rank) * tick;
      if (value <= axis.last)
        pen.text([this.place(value), 10], count(value), { fill: theme.muted, size: 12 });
    }
  }
}
