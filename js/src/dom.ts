/** Small builders. Strings always become text nodes, never markup. */

import type { Habits } from "./model";

type Child = Node | string | false | null | undefined;

export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function button(label: string, act: () => unknown, kind = "stn-quiet"): HTMLButtonElement {
  const element = h("button", { type: "button", class: kind }, label);
  element.onclick = act;
  return element;
}

const ICONS = {
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  outline: "M2 3h9M5 8h9M5 13h7",
  undo: "M5 2 2 5l3 3M2 5h7.5a4 4 0 0 1 0 8.5H6",
  close: "M4 4l8 8M12 4l-8 8",
};

export function icon(name: keyof typeof ICONS, label: string, act: () => unknown) {
  const element = button("", act, "stn-quiet stn-icon");
  element.title = label;
  element.setAttribute("aria-label", label);
  element.innerHTML = `<svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
  return element;
}

/** A text box whose half-typed content is kept under `key`. */
export function draft(habits: Habits, key: string, label: string, onEnter: () => unknown) {
  const input = h("input", { type: "text", placeholder: label, "aria-label": label, dir: "auto" });
  input.value = habits.drafts.get(key) ?? "";
  input.oninput = () => habits.drafts.set(key, input.value);
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) onEnter();
  };
  const clear = () => {
    input.value = "";
    habits.drafts.delete(key);
  };
  /** Clears it, and gives a way to put the text back. */
  const take = () => {
    const text = input.value;
    clear();
    return () => {
      input.value ||= text;
      habits.drafts.set(key, input.value);
    };
  };
  return { input, clear, take };
}

/** Calls `draw` only when its data differs from last time, so focus and scrolling are left alone. */
export function whenChanged<T>(draw: (data: T) => void): (data: T) => void {
  let last: string | undefined;
  return (data) => {
    const now = JSON.stringify(data);
    if (now !== last) draw(data);
    last = now;
  };
}
