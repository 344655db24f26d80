/** The same nodes as a list, which is also how a screen reader gets them. */

import { fill, h, whenChanged } from "./dom";
import type { Row } from "./model";

export class Outline {
  readonly el = h("div", {
    class: "stn-outline",
    role: "listbox",
    tabindex: "0",
    "aria-label": "Outline",
  });
  private prefix = `stn-${Math.random().toString(36).slice(2)}-`;
  private selected = "";

  constructor(private activate: (ref: string) => void) {}

  readonly draw = whenChanged((rows: Row[]) => {
    fill(this.el, ...rows.map((row) => this.row(row)));
  });

  mark(selected: string, matches: Set<string>): void {
    this.el.removeAttribute("aria-activedescendant");
    for (const row of this.el.querySelectorAll<HTMLElement>("[role=option]")) {
      const ref = row.id.slice(this.prefix.length);
      row.ariaSelected = String(ref === selected);
      row.classList.toggle("stn-match", matches.has(ref));
      if (ref !== selected) continue;
      this.el.setAttribute("aria-activedescendant", row.id);
      if (selected !== this.selected) row.scrollIntoView({ block: "nearest" });
    }
    this.selected = selected;
  }

  private row([ref, level, text, remarks]: Row): HTMLElement {
    const row = h(
      "div",
      { role: "option", id: this.prefix + ref, style: `padding-left:${10 + level * 18}px` },
      !ref.startsWith("+") && h("b", {}, `${ref} `),
      h("span", { dir: "auto" }, text, remarks && h("small", {}, ` ${remarks}`)),
    );
    row.onclick = () => this.activate(ref);
    return row;
  }
}
