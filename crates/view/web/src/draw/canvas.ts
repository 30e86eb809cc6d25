// The pen that makes pixels. Without a graphics card paths are slow, so it avoids them where it can.

import type { Point } from "../model/recording";
import { DASHES, FONT, type Pen, type Style } from "./pen";

/** Circles up to this radius come in thousands, so each look is painted once and then copied. */
const LARGEST_STAMP = 5;
const stamps = new Map<string, HTMLCanvasElement>();

function paint(context: CanvasRenderingContext2D, style: Style, trace: () => void) {
  context.beginPath();
  trace();
  context.globalAlpha = style.opacity ?? 1;
  if (style.fill) {
    context.fillStyle = style.fill;
    context.fill();
  }
  if (style.stroke) {
    context.strokeStyle = style.stroke;
    context.lineWidth = style.width ?? 1;
    if (style.dashed) context.setLineDash(DASHES);
    context.stroke();
    if (style.dashed) context.setLineDash([]);
  }
}

function stamp(radius: number, style: Style, scale: number): HTMLCanvasElement {
  const key = `${radius} ${style.fill} ${style.stroke} ${style.width} ${style.opacity} ${scale}`;
  const known = stamps.get(key);
  if (known) return known;
  const made = document.createElement("canvas");
  const half = Math.ceil((radius + (style.width ?? 1)) * scale);
  Object.assign(made, { width: 2 * half, height: 2 * half });
  const context = made.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(scale, 0, 0, scale, half, half);
  paint(context, style, () => context.arc(0, 0, radius, 0, 2 * Math.PI));
  stamps.set(key, made);
  return made;
}

/** A pen on a canvas that has `scale` pixels to the unit. */
export function canvasPen(context: CanvasRenderingContext2D, scale: number): Pen {
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.textBaseline = "middle";
  context.lineJoin = "round";
  const snap = (value: number) => Math.round(value * scale) / scale;
  const slab = (x: number, y: number, width: number, height: number, fill: string, opacity = 1) => {
    context.globalAlpha = opacity;
    context.fillStyle = fill;
    context.fillRect(snap(x), snap(y), snap(x + width) - snap(x), snap(height));
  };
  const through = (points: Point[]) => {
    for (const point of points) context.lineTo(point[0], point[1]);
  };
  return {
    line(from, to, style) {
      const { stroke, width = 1, dashed, opacity } = style;
      if (from[1] !== to[1] || dashed || !stroke) paint(context, style, () => through([from, to]));
      else slab(from[0], from[1] - width / 2, to[0] - from[0], width, stroke, opacity);
    },
    circle([x, y], radius, style) {
      if (radius > LARGEST_STAMP)
        return paint(context, style, () => context.arc(x, y, radius, 0, 2 * Math.PI));
      const image = stamp(Math.round(radius * 4) / 4, style, scale);
      const side = image.width / scale;
      context.globalAlpha = 1;
      context.drawImage(image, snap(x) - side / 2, snap(y) - side / 2, side, side);
    },
    box(corner, size, rounding, style) {
      if (rounding === 0 && style.fill && !style.stroke)
        slab(...corner, ...size, style.fill, style.opacity);
      else paint(context, style, () => context.roundRect(...corner, ...size, rounding));
    },
    polygon: (points, style) =>
      paint(context, style, () => {
        through(points);
        context.closePath();
      }),
    text([x, y], text, { fill, size, bold, anchor = "middle", halo, opacity = 1 }) {
      context.font = `${bold ? 700 : 400} ${size}px ${FONT}`;
      context.textAlign = anchor === "middle" ? "center" : anchor;
      context.globalAlpha = opacity;
      if (halo) {
        context.strokeStyle = halo;
        context.lineWidth = 4;
        context.strokeText(text, x, y);
      }
      context.fillStyle = fill;
      context.fillText(text, x, y);
    },
  };
}
