// Choosing the algorithm and its scenario.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { shortName } from "../model/values";
import type { Menu, Setup } from "./api";
import type { Draft } from "./draft";
import { recall, store } from "./history";
import { Sketch } from "./Sketch";

const NETWORKS = [
  "ring:5",
  "path:4",
  "star:5",
  "tree:8",
  "complete:4",
  "grid:3x3",
  "torus:3x3",
  "hypercube:3",
  "random:8,12",
];

export function SetupForm({
  menu,
  setup,
  ids,
  onChange,
  children,
}: {
  menu: Menu;
  setup: Setup;
  /** Those that the nodes have got, if the setup was accepted. */
  ids?: string[];
  onChange(setup: Setup): void;
  children: ComponentChildren;
}) {
  const [draft, setDraft] = useState(() => recall<Draft>("draft"));
  const sketch = (draft: Draft | null) => {
    store("draft", draft);
    setDraft(draft);
  };
  const change = (part: Partial<Setup>) => onChange({ ...setup, ...part });
  const offer = (name: string) => menu.algorithms.find((offer) => offer.name === name);
  const drawing =
    typeof setup.network === "object" && "points" in setup.network ? setup.network : undefined;
  const typedIds = setup.ids.match(/-?\d+/g);
  const drawnIds = (drawing?.points ?? []).map(
    (_, node) => ids?.[node] ?? typedIds?.[node] ?? String(node + 1),
  );
  const group = ({ problem, is_wrong }: Menu["algorithms"][number]) =>
    is_wrong ? "wrong on purpose" : problem;

  const chooseAlgorithm = (algorithm: string) => {
    // A network of the user's own is kept, and one that came with the last algorithm is not.
    const isOwn = setup.network !== offer(setup.algorithm)?.setup.network;
    change({
      ...offer(algorithm)?.setup,
      ...(isOwn && { network: setup.network, ids: setup.ids }),
    });
  };
  const adoptDraft = ({ ids, ...network }: Draft) => {
    const hasSameIds = drawing && ids.join() === drawnIds.join();
    const listed = setup.initiators.match(/^[-\d, ]+$/)?.[0].split(/[, ]+/);
    change({
      network,
      ids: hasSameIds ? setup.ids : ids.join(),
      initiators: listed?.filter((id) => ids.includes(id)).join() ?? setup.initiators,
    });
  };
  const input = (label: string, key: keyof Setup, placeholder: string, suggestions: string[]) => {
    const value = typeof setup[key] === "string" ? setup[key] : "";
    return (
      <label>
        {label}
        {/* Uncontrolled, since the page is redrawn while the user types. */}
        <input
          key={value}
          name={key}
          list={`${key}-list`}
          defaultValue={value}
          placeholder={placeholder}
          spellcheck={false}
          onChange={(event) => change({ [key]: event.currentTarget.value })}
        />
        <datalist id={`${key}-list`}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      </label>
    );
  };
  const choice = (label: string, key: "channels" | "timing", values: string[]) => (
    <label>
      {label}
      <select
        name={key}
        value={setup[key] || values[0]}
        onChange={(event) => change({ [key]: event.currentTarget.value })}
      >
        {values.map((value) => (
          <option key={value} value={value}>
            {value || "default"}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <div class="setup">
      <label title={offer(setup.algorithm)?.summary}>
        Algorithm
        <select
          name="algorithm"
          value={setup.algorithm}
          onChange={(event) => chooseAlgorithm(event.currentTarget.value)}
        >
          {[...new Set(menu.algorithms.map(group))].map((label) => (
            <optgroup key={label} label={label}>
              {menu.algorithms
                .filter((offer) => group(offer) === label)
                .map(({ name }) => (
                  <option key={name} value={name}>
                    {shortName(name)}
                  </option>
                ))}
            </optgroup>
          ))}
        </select>
      </label>
      {input(
        "Network",
        "network",
        drawing ? "drawn" : typeof setup.network === "object" ? "from the trace" : "ring:5",
        [...menu.files, ...NETWORKS],
      )}
      <button
        type="button"
        onClick={() => sketch({ points: [], links: [], ...drawing, ids: drawnIds })}
      >
        Draw
      </button>
      {input("Ids", "ids", drawing ? "as drawn" : "default", ["random", "ascending", "descending"])}
      {input("Initiators", "initiators", "default", ["all", "one"])}
      {choice("Channels", "channels", ["fifo", "unordered"])}
      {choice("Timing", "timing", ["", "asynchronous", "bounded"])}
      {input("Requests", "requests", "default", ["1", "2", "forever"])}
      {input("Layers", "layers", "none", menu.layers)}
      {input("Parameters", "params", "name=value", offer(setup.algorithm)?.params ?? [])}
      {draft && (
        <Sketch
          draft={draft}
          onChange={sketch}
          onClose={(isUsed) => {
            sketch(null);
            if (isUsed) adoptDraft(draft);
          }}
        />
      )}
      {children}
    </div>
  );
}
