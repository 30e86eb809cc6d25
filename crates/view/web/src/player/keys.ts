import { useLayoutEffect } from "preact/hooks";

/** Runs the action named by each key pressed, unless the focused control has a use for that key. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>) {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const target = event.target as Element;
      const isTyping = target.matches("input:not([type=range], [type=checkbox]), select");
      // A button that was only clicked keeps the focus, but should not keep the space bar.
      const isPressing =
        event.key === " " && target.matches("button, summary, [type=checkbox]") && tabbed;
      if (event.key === "Tab") tabbed = true;
      if (document.querySelector("dialog[open]")) return;
      if (isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      actions[event.key](event);
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

/** Whether the focus got where it is by the keyboard. */
let tabbed = false;
addEventListener("pointerdown", () => {
  tabbed = false;
});
// Nor should a menu that was only clicked keep the arrow keys.
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && !tabbed) target.blur();
});

/** The first click of a double click changes what lies under the second, which must not count. */
export const isSecondClick = ({ detail }: MouseEvent) => detail === 2;
