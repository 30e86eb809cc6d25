// The whole page for one run.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Axis, type AxisName } from "../draw/axis";
import { Grid } from "../draw/grid";
import { layOut } from "../draw/layout";
import { entries, swatch } from "../draw/legend";
import { drawNetwork } from "../draw/network";
import { dragNode } from "../draw/projection";
import type { Scene, Target } from "../draw/scene";
import { drawSpaceTime } from "../draw/spacetime";
import { DARK, LIGHT, Palette } from "../draw/theme";
import { warmUp } from "../draw/warmup";
import { Causality } from "../model/causality";
import { colourings } from "../model/colouring";
import { nodesInViolation, violations } from "../model/judgement";
import { spell } from "../model/messages";
import type { Run } from "../model/run";
import { describe } from "../model/words";
import { Controls } from "./Controls";
import { Counters, Properties } from "./Counters";
import { SPEEDS, useClock } from "./clock";
import { Heading } from "./Heading";
import { NodeState, Step } from "./Inspector";
import { useKeys } from "./keys";
import { Logs } from "./Logs";
import { Milestones } from "./Milestones";
import { Notices } from "./Notices";
import { Picture } from "./Picture";
import { Choice, Swatches } from "./widgets";

/** What the studio adds to the page. */
export interface Live {
  heading: ComponentChildren;
  notices(cursor: number): ComponentChildren;
  panel(cursor: number, node: number | null): ComponentChildren;
  /** Makes some move, or says that none is left. */
  prolong(): boolean;
  deliver(message: number): void;
}

/** A diagram of more steps or nodes would make an SVG that few programs open. */
const MOST_SAVED = { steps: 5000, nodes: 1000 };
const NOBODY: ReadonlySet<number> = new Set();
const PICTURES = ["network", "space-time"];

export function Player({ run, live }: { run: Run; live?: Live }) {
  const length = run.events.length;
  const { network, failed_test, outcome } = run.recording;
  const opensAtEnd = live || (run.reachesEnd && (failed_test || violations(run).length > 0));
  const clock = useClock(run, opensAtEnd ? length : 0, live?.prolong);
  const { cursor, position } = clock;

  const [isDark, setDark] = useState(() => matchMedia("(prefers-color-scheme: dark)").matches);
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  const [pickedNode, setNode] = useState<number | null>(null);
  const [showsCone, setShowsCone] = useState(false);
  const [colouredBy, setColouredBy] = useState("");
  const [pickedAxis, setAxis] = useState<AxisName>();
  const [pickedTree, setTree] = useState("");
  const [filling, setFilling] = useState<string>();

  const theme = isDark ? DARK : LIGHT;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme.name;
  }, [theme]);
  // Each move in the studio brings a new copy of the network, whose nodes should stay where they are.
  const layout = useMemo(() => layOut(network), [live ? JSON.stringify(network) : network]);
  const named = useMemo(() => nodesInViolation(run), [run]);
  const causality = useMemo(() => new Causality(run), [run]);
  const choices = useMemo(() => colourings(run), [run]);
  const axes: AxisName[] = ["steps", "Lamport time"];
  if (run.hasRounds) axes.push("rounds");
  else if (run.isTimed) axes.push("time");
  const usualAxis = run.hasRounds ? "rounds" : run.ids.length > 24 ? "Lamport time" : "steps";
  const axisName =
    axes.find((name) => name === pickedAxis) ?? (run.loop === null ? usualAxis : "steps");
  const axis = useMemo(() => new Axis(axisName, run, causality), [axisName, run]);
  const cone = useMemo(
    () => (showsCone && cursor > 0 ? causality.cone(cursor - 1) : null),
    [run, cursor, showsCone],
  );
  const colouring = choices.find(({ name }) => name === colouredBy) ?? choices[0];
  const node = pickedNode !== null && pickedNode < run.ids.length ? pickedNode : null;
  const inspected = node ?? run.events.nodes[cursor - 1] ?? 0;
  const tree = [pickedTree, String(outcome.root), run.roots[0]].find((id) =>
    run.roots.includes(id),
  );
  const inViolation = run.reachesEnd && cursor >= (run.loop ?? length) ? named : NOBODY;
  const scene: Scene = { run, position, theme, colouring, hidden, node, tree, inViolation };
  const palette = new Palette(scene);
  useLayoutEffect(() => warmUp(scene, layout, axis, causality), []);

  const toggle = (kind: string) => {
    const next = new Set(hidden);
    if (!next.delete(kind)) next.add(kind);
    setHidden(next);
  };
  const pick = (target?: Target) => {
    if (target && "message" in target) return cursor === length && live?.deliver(target.message);
    setNode(target && "node" in target ? target.node : null);
    setShowsCone(target !== undefined && "event" in target);
    if (target && "event" in target) clock.seek(target.event + 1);
  };
  const explain = (target: Target) => {
    if ("event" in target) return describe(run, run.events.get(target.event), target.event);
    if ("node" in target) return network.labels?.[target.node] ?? run.ids[target.node];
    const message = run.byNumber.get(target.message);
    return message
      ? `${spell(message)} from ${run.ids[message.from]} to ${run.ids[message.to]}`
      : "";
  };
  const changeSpeed = (by: number) => () =>
    clock.setSpeed(SPEEDS[SPEEDS.indexOf(clock.speed) + by] ?? clock.speed);
  useKeys({
    " ": clock.toggle,
    ArrowLeft: (event) => clock.step(event.shiftKey ? -10 : -1),
    ArrowRight: (event) => clock.step(event.shiftKey ? 10 : 1),
    PageUp: () => clock.step(-Math.ceil(length / 10)),
    PageDown: () => clock.step(Math.ceil(length / 10)),
    Home: () => clock.seek(0),
    End: () => clock.seek(length),
    "-": changeSpeed(-1),
    "+": changeSpeed(1),
    "=": changeSpeed(1),
    c: () => setShowsCone(!showsCone),
    "[": () => setNode((inspected + run.ids.length - 1) % run.ids.length),
    "]": () => setNode((inspected + 1) % run.ids.length),
    f: () => setFilling(PICTURES[PICTURES.indexOf(filling ?? "") + 1]),
    Escape() {
      pick();
      setFilling(undefined);
    },
    ...Object.fromEntries(
      run.kinds.slice(0, 9).map((kind, index) => [index + 1, () => toggle(kind)]),
    ),
  });

  const picture = (name: string) => ({
    name,
    scene,
    explain,
    onPick: pick,
    fillsWindow: filling === name,
    onFill: () => setFilling(filling === name ? undefined : name),
  });
  const relations = [
    ["past", theme.past],
    ["future", theme.future],
    ["concurrent", theme.paper],
  ];
  const inspector = (
    <>
      <Logs scene={scene} cursor={cursor} />
      <Step run={run} cursor={cursor} causality={causality} isLive={live !== undefined} />
      <NodeState run={run} cursor={cursor} node={inspected} />
    </>
  );
  return (
    <>
      <Heading run={run} onTheme={() => setDark(!isDark)}>
        {live?.heading}
      </Heading>
      <main style={{ "--nodes": run.ids.length }}>
        <div class="notices">
          {live?.notices(cursor)}
          <Notices run={run} isLive={live !== undefined} cursor={cursor} />
        </div>
        <div class="pictures">
          <Picture
            {...picture("network")}
            title="Network"
            leastZoom={1}
            draw={(...view) => drawNetwork(...view, scene, layout)}
            whole={([width, height], { zoom }) => [width * zoom, height * zoom]}
            entries={() => entries(scene, true)}
            onDrag={(size, camera, node, to) => dragNode(size, camera, layout, node, to)}
          >
            <Choice
              label="Colour by"
              options={choices.map(({ name }) => name)}
              value={colouring.name}
              onChange={setColouredBy}
            />
            {tree && (
              <span>
                tree of <Choice label="Tree" options={run.roots} value={tree} onChange={setTree} />
              </span>
            )}
            <Swatches colours={colouring.classes.map((name) => [name, palette.ofClass(name)])} />
          </Picture>
          <Picture
            {...picture("space-time")}
            title="Space and time"
            leastZoom={0.1}
            draw={(...view) => drawSpaceTime(...view, scene, axis, cone)}
            whole={(size, camera) =>
              length > MOST_SAVED.steps || run.ids.length > MOST_SAVED.nodes
                ? undefined
                : new Grid(size, camera, run, axis, cursor).whole(size)
            }
            entries={() =>
              cone ? relations.map(([name, fill]) => swatch(name, fill)) : entries(scene, false)
            }
          >
            <Choice
              label="Axis"
              options={axes}
              value={axisName}
              onChange={(name) => setAxis(name as AxisName)}
            />
            <label>
              <input
                type="checkbox"
                checked={showsCone}
                onChange={() => setShowsCone(!showsCone)}
              />{" "}
              causality
            </label>
            {showsCone && <Swatches colours={relations} />}
          </Picture>
        </div>
        <aside>{live ? live.panel(cursor, node) : inspector}</aside>
        <aside>
          {live && inspector}
          <Milestones run={run} cursor={cursor} onSeek={clock.seek} />
          <Counters scene={scene} cursor={cursor} onToggle={toggle} />
          <Properties run={run} isLive={live !== undefined} />
        </aside>
      </main>
      <Controls run={run} clock={clock} />
    </>
  );
}
