// The pen that makes pixels. Without a graphics card paths are slow, so it avoids them where it can.

import type { Point } from "../model/recording";
import {
  type Area,
  DASHES,
  FONT,
  type Layer,
  type Lettering,
  type Pen,
  type Revision,
  type Style,
} from "./pen";

type Context = CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D;

/** Circles up to this radius come in thousands, so each look is painted once and then copied. */
const LARGEST_STAMP = 5;
/** By fill. */
const stamps = new Map<string | undefined, Stamp[]>();
/** The layers of each canvas. */
const layers = new WeakMap<Context, Map<Layer, Painted>>();

/** A layer's pixels, and what they were painted for. */
interface Painted {
  context: Context;
  keys: unknown[];
  version: number;
}

interface Stamp {
  radius: number;
  style: Style;
  scale: number;
  image: ImageBitmap;
}

const offscreen = (width: number, height: number, alpha: boolean) =>
  new OffscreenCanvas(width, height).getContext("2d", {
    alpha,
  }) as OffscreenCanvasRenderingContext2D;

function stamp(radius: number, style: Style, scale: number): ImageBitmap {
  const alike = stamps.get(style.fill) ?? [];
  for (const known of alike) {
    const { stroke, width, opacity } = known.style;
    const looksSame = stroke === style.stroke && width === style.width && opacity === style.opacity;
    if (looksSame && known.radius === radius && known.scale === scale) return known.image;
  }
  const half = Math.ceil((radius + (style.width ?? 1)) * scale);
  const context = offscreen(2 * half, 2 * half, true);
  new CanvasPen(context, scale).arc([half / scale, half / scale], radius, style);
  const image = context.canvas.transferToImageBitmap();
  stamps.set(style.fill, [...alike, { radius, style, scale, image }]);
  return image;
}

export class CanvasPen implements Pen {
  /** What the context was last told. Telling it again would have it parse the text again. */
  private readonly told = { fill: "", stroke: "", font: "" };

  /** A pen on a canvas that has `scale` pixels to the unit. */
  constructor(
    private readonly context: Context,
    private readonly scale: number,
  ) {
    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.textBaseline = "middle";
    context.lineJoin = "round";
  }

  private fillWith(colour: string) {
    if (colour !== this.told.fill) this.context.fillStyle = this.told.fill = colour;
  }

  private strokeWith(colour: string, width: number) {
    if (colour !== this.told.stroke) this.context.strokeStyle = this.told.stroke = colour;
    this.context.lineWidth = width;
  }

  /** Paints the current path. */
  private paint(style: Style) {
    const { context } = this;
    context.globalAlpha = style.opacity ?? 1;
    if (style.fill) {
      this.fillWith(style.fill);
      context.fill();
    }
    if (style.stroke) {
      this.strokeWith(style.stroke, style.width ?? 1);
      if (style.dashed) context.setLineDash(DASHES);
      context.stroke();
      if (style.dashed) context.setLineDash([]);
    }
  }

  private snap(value: number): number {
    return Math.round(value * this.scale) / this.scale;
  }

  /** A rectangle of whole pixels. */
  private slab(x: number, y: number, width: number, height: number, fill: string, opacity = 1) {
    const left = this.snap(x);
    this.context.globalAlpha = opacity;
    this.fillWith(fill);
    this.context.fillRect(left, this.snap(y), this.snap(x + width) - left, this.snap(height));
  }

  private copy(image: ImageBitmap | Context["canvas"], x: number, y: number) {
    this.context.globalAlpha = 1;
    this.context.drawImage(image, x, y, image.width / this.scale, image.height / this.scale);
  }

  layer(
    name: Layer,
    keys: unknown[],
    draw: (pen: Pen, within?: Area) => void,
    revision?: Revision,
  ) {
    const { scale } = this;
    const { width, height } = this.context.canvas;
    const [all, version] = [[...keys, scale, width, height], revision?.version ?? 0];
    const own = layers.get(this.context) ?? new Map<Layer, Painted>();
    const last = own.get(name);
    const isAlike = last?.keys.every((key, index) => key === all[index]);
    const context = last?.context ?? offscreen(width, height, name !== "ground");
    let changed: Area[] | undefined = last && isAlike ? [] : undefined;
    if (last && isAlike && revision) changed = revision.changedSince(last.version);
    if (!changed) {
      // Setting its size clears a canvas.
      Object.assign(context.canvas, { width, height });
      draw(new CanvasPen(context, scale));
    }
    for (const area of changed ?? []) {
      const [left, top, right, bottom] = area.map((side) => this.snap(side));
      context.save();
      context.beginPath();
      context.rect(left, top, right - left, bottom - top);
      context.clip();
      context.clearRect(left, top, right - left, bottom - top);
      draw(new CanvasPen(context, scale), area);
      context.restore();
    }
    layers.set(this.context, own.set(name, { context, keys: all, version }));
    this.copy(context.canvas, 0, 0);
  }

  line(from: Point, to: Point, style: Style) {
    const { stroke, width = 1, dashed, opacity } = style;
    if (from[1] === to[1] && stroke && !dashed) {
      this.slab(from[0], from[1] - width / 2, to[0] - from[0], width, stroke, opacity);
      return;
    }
    this.context.beginPath();
    this.context.moveTo(from[0], from[1]);
    this.context.lineTo(to[0], to[1]);
    this.paint(style);
  }

  /** A circle as a path. */
  arc(centre: Point, radius: number, style: Style) {
    this.context.beginPath();
    this.context.arc(centre[0], centre[1], radius, 0, 2 * Math.PI);
    this.paint(style);
  }

  circle(centre: Point, radius: number, style: Style) {
    if (radius > LARGEST_STAMP) return this.arc(centre, radius, style);
    const image = stamp(Math.round(radius * 4) / 4, style, this.scale);
    const half = image.width / this.scale / 2;
    this.copy(image, this.snap(centre[0]) - half, this.snap(centre[1]) - half);
  }

  box(corner: Point, size: Point, rounding: number, style: Style) {
    if (rounding === 0 && style.fill && !style.stroke) {
      this.slab(corner[0], corner[1], size[0], size[1], style.fill, style.opacity);
      return;
    }
    this.context.beginPath();
    this.context.roundRect(corner[0], corner[1], size[0], size[1], rounding);
    this.paint(style);
  }

  polygon(points: Point[], style: Style) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(point[0], point[1]);
    this.context.closePath();
    this.paint(style);
  }

  text([x, y]: Point, text: string, { fill, size, bold, anchor, halo, opacity }: Lettering) {
    const { context, told } = this;
    const font = `${bold ? 700 : 400} ${size}px ${FONT}`;
    if (font !== told.font) context.font = told.font = font;
    context.textAlign = anchor ?? "center";
    context.globalAlpha = opacity ?? 1;
    if (halo) {
      this.strokeWith(halo, 4);
      context.strokeText(text, x, y);
    }
    this.fillWith(fill);
    context.fillText(text, x, y);
  }
}
