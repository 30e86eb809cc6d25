// The pen that makes SVG.

import type { Point } from "../model/recording";
import { DASHES, FONT, type Pen, type Style } from "./pen";

/** The SVG file of what `draw` draws. It is built as a document, so text can only be text. */
export function toSvg([width, height]: Point, draw: (pen: Pen) => void): string {
  const round = (value: number) => Math.round(value * 100) / 100;
  const element = (name: string, attributes: Record<string, string | number | undefined>) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) {
      if (value !== undefined)
        made.setAttribute(key, String(typeof value === "number" ? round(value) : value));
    }
    return made;
  };
  const svg = element("svg", {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    "font-family": FONT,
    "stroke-linejoin": "round",
  });
  let group = svg;
  const shape = (name: string, geometry: Record<string, string | number>, style: Style) => {
    const { fill = "none", stroke, width, dashed, opacity } = style;
    const dashes = dashed ? DASHES.join(" ") : undefined;
    group.append(
      element(name, {
        ...geometry,
        fill,
        stroke,
        opacity,
        "stroke-width": width,
        "stroke-dasharray": dashes,
      }),
    );
  };
  const pen: Pen = {
    layer(id, _keys, draw) {
      group = svg.appendChild(element("g", { id }));
      draw(pen);
      group = svg;
    },
    line: ([x1, y1], [x2, y2], style) => shape("line", { x1, y1, x2, y2 }, style),
    circle: ([cx, cy], r, style) => shape("circle", { cx, cy, r }, style),
    box: ([x, y], [width, height], rx, style) => shape("rect", { x, y, width, height, rx }, style),
    polygon: (points, style) =>
      shape("polygon", { points: points.flat().map(round).join(" ") }, style),
    text([x, y], text, { fill, size, bold, anchor = "middle", halo, opacity }) {
      const common = {
        x,
        y: y + 0.35 * size,
        opacity,
        "font-size": size,
        "font-weight": bold ? 700 : undefined,
        "text-anchor": anchor,
      };
      // The halo is a text of its own, since slide programs ignore `paint-order`.
      for (const paint of [
        ...(halo ? [{ fill: halo, stroke: halo, "stroke-width": 4 }] : []),
        { fill },
      ]) {
        // XML has no way to write most control characters.
        group.appendChild(element("text", { ...common, ...paint })).textContent = text.replace(
          /[\p{Cc}\p{Cs}\ufffe\uffff]/gu,
          " ",
        );
      }
    },
  };
  draw(pen);
  return new XMLSerializer().serializeToString(svg);
}
