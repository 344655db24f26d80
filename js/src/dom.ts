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

/** As `fill`, but an element that is already in its place is left alone, with its focus and caret. */
export function arrange(parent: Element, children: Element[]): void {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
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
  cards: "M5.5 2h5v3.5h-5zM1.5 10.5h5V14h-5zM9.5 10.5h5V14h-5zM8 5.5V8M4 10.5V8h8v2.5",
  redo: "M11 2l3 3-3 3M14 5H6.5a4 4 0 0 0 0 8.5H10",
  save: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  chart: "M2 2v12h12M5.5 11V8M9 11V4.5M12.5 11V7",
  code: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13",
  dock: "M2 3h12v10H2zM10 3v10",
  more: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  undo: "M5 2 2 5l3 3M2 5h7.5a4 4 0 0 1 0 8.5H6",
  close: "M4 4l8 8M12 4l-8 8",
};

export function glyph(name: keyof typeof ICONS): HTMLElement {
  const element = h("span", { class: "stn-glyph", "aria-hidden": "true" });
  element.innerHTML = `<svg viewBox="0 0 16 16"><path d="${ICONS[name]}"/></svg>`;
  return element;
}

/** `html` is built by the kernel, with all of a person's text escaped. */
export function rich(className: string, html: string): HTMLElement {
  return Object.assign(h("span", { class: className, dir: "auto" }), { innerHTML: html });
}

export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

export function icon(name: keyof typeof ICONS, label: string, act: () => unknown) {
  const element = button("", act, "stn-quiet stn-icon");
  element.title = label;
  element.setAttribute("aria-label", label);
  return fill(element, glyph(name));
}

/** A text box whose half-typed content is kept under `key`. */
export function draft(habits: Habits, key: string, label: string, onEnter: () => unknown) {
  const input = h("input", { type: "text", placeholder: label, "aria-label": label, dir: "auto" });
  input.value = habits.drafts.get(key) ?? "";
  input.oninput = () => habits.drafts.set(key, input.value);
  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) onEnter();
  };
  /** Clears it at once, so that its text is sent only once, and gives a way to put that back. */
  const take = () => {
    const text = input.value;
    input.value = "";
    habits.drafts.delete(key);
    return () => {
      input.value ||= text;
      habits.drafts.set(key, input.value);
    };
  };
  return { input, take };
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
