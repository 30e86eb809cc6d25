// Drawing a network with the mouse.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp, distance, nearestOn } from "../draw/shapes";
import type { Point } from "../model/recording";
import { download } from "../player/download";
import { type Draft, nodeLinkJson, withLink, withNode, withoutNode } from "./draft";

const [WIDTH, HEIGHT, RADIUS] = [720, 400, 18];

interface Props {
  draft: Draft;
  onChange(draft: Draft): void;
  onClose(isUsed: boolean): void;
}

function pointOf({ currentTarget, clientX, clientY }: PointerEvent): Point {
  const { left, top, width } = (currentTarget as Element).getBoundingClientRect();
  const inside = (at: number, side: number) =>
    Math.round(clamp((at * WIDTH) / width, RADIUS, side - RADIUS));
  return [inside(clientX - left, WIDTH), inside(clientY - top, HEIGHT)];
}

const segment = ([x1, y1]: Point, [x2, y2]: Point) => <line x1={x1} y1={y1} x2={x2} y2={y2} />;

export function Sketch({ draft, onChange, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const [past, setPast] = useState<Draft[]>([]);
  const [selected, select] = useState<{ node?: number; link?: number }>({});
  const [drag, setDrag] = useState<{ node: number; to: Point }>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // So that a weight or an id can be typed at once.
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, [selected]);
  const { points, links, ids } = draft;
  const { node, link } = selected;

  const edit = (next: Draft) => {
    if (next !== draft) setPast([...past, draft]);
    onChange(next);
  };
  const nodeAt = (at: Point) => points.findIndex((point) => distance(point, at) < 1.5 * RADIUS);
  const join = (base: Draft, a: number, b: number) => {
    const [next, link] = withLink(base, a, b);
    edit(next);
    select({ link });
  };
  const release = (at: Point) => {
    const [hit, from] = [nodeAt(at), drag?.node ?? node];
    const hitLink = links.findIndex(
      ({ ends: [a, b] }) => distance(nearestOn(points[a], points[b], at), at) < 10,
    );
    setDrag(undefined);
    if (drag && hit < 0) edit({ ...draft, points: points.with(drag.node, at) });
    else if (hit >= 0 && from !== undefined && from !== hit) join(draft, from, hit);
    else if (hit >= 0 && node !== undefined && node !== hit) join(draft, node, hit);
    else if (hit >= 0) select(node === hit ? {} : { node: hit });
    else if (hitLink >= 0) select({ link: hitLink });
    else if (node !== undefined) join(withNode(draft, at), node, points.length);
    else {
      edit(withNode(draft, at));
      select({});
    }
  };
  const type = ({ value, valueAsNumber }: HTMLInputElement) => {
    const weight = Number.isFinite(valueAsNumber) ? valueAsNumber : undefined;
    if (node !== undefined) edit({ ...draft, ids: ids.with(node, value.trim()) });
    if (link !== undefined) edit({ ...draft, links: links.with(link, { ...links[link], weight }) });
  };
  const remove = () => {
    if (node !== undefined) edit(withoutNode(draft, node));
    if (link !== undefined) edit({ ...draft, links: links.toSpliced(link, 1) });
    select({});
  };
  const undo = () => {
    onChange(past[past.length - 1]);
    setPast(past.slice(0, -1));
    select({});
  };
  const isWeighted = links.some(({ weight }) => weight !== undefined);
  const hasGoodIds = new Set(ids).size === ids.length && ids.every((id) => /^-?\d+$/.test(id));
  const isUsable = points.length > 0 && hasGoodIds;
  return (
    // Esc keeps what was drawn, which Undo can take back. Only Cancel discards it.
    <dialog ref={dialog} onClose={() => onClose(points.length > 0)}>
      <h2>Draw a network</h2>
      <p class="muted">
        Click to add a node. Drag it onto another to link them, or elsewhere to move it.
        <br />
        Click a link to type its weight, or a node to type its id.
      </p>
      <svg
        class="sketch"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label="Drawing"
        onPointerDown={(event) => {
          const to = pointOf(event);
          event.currentTarget.setPointerCapture(event.pointerId);
          if (nodeAt(to) >= 0) setDrag({ node: nodeAt(to), to });
        }}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: pointOf(event) })}
        onPointerUp={(event) => release(pointOf(event))}
      >
        {drag && segment(points[drag.node], drag.to)}
        {links.map(({ ends: [a, b], weight = 1 }, index) => (
          <g key={`${a} ${b}`} class={index === link ? "link selected" : "link"}>
            {segment(points[a], points[b])}
            {isWeighted && (
              <text x={(points[a][0] + points[b][0]) / 2} y={(points[a][1] + points[b][1]) / 2 + 5}>
                {weight}
              </text>
            )}
          </g>
        ))}
        {points.map(([x, y], index) => (
          <g key={`${x} ${y}`} class={index === node ? "selected" : ""}>
            <circle cx={x} cy={y} r={RADIUS} />
            <text x={x} y={y + 5}>
              {ids[index]}
            </text>
          </g>
        ))}
      </svg>
      <div class="row">
        <label>
          {node === undefined ? "Weight" : "Id"}{" "}
          <input
            key={`${node} ${link}`}
            ref={field}
            type="number"
            step="any"
            placeholder="1"
            disabled={(node ?? link) === undefined}
            defaultValue={node === undefined ? links[link ?? -1]?.weight : ids[node]}
            onInput={(event) => type(event.currentTarget)}
          />
        </label>
        <button type="button" disabled={(node ?? link) === undefined} onClick={remove}>
          Remove
        </button>
        <button type="button" disabled={past.length === 0} onClick={undo}>
          Undo
        </button>
        {!hasGoodIds && <span role="alert">Ids are whole numbers, all different.</span>}
      </div>
      <div class="row">
        <button type="button" class="primary" disabled={!isUsable} onClick={() => onClose(true)}>
          Use this network
        </button>
        <button
          type="button"
          disabled={!isUsable}
          onClick={() => download("network.json", "application/json", nodeLinkJson(draft))}
        >
          Save network
        </button>
        <button type="button" onClick={() => onClose(false)}>
          Cancel
        </button>
      </div>
    </dialog>
  );
}
