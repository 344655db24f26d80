/** One row of the map: its rails, its dot, and all that it says when there is room. */

import { fill, glyph, h, rich } from "./dom";
import type { Row } from "./model";

function piece(kind: string, tone: string, lane: number, lanes = 0): HTMLElement {
  return h("i", { class: `stn-${kind} t-${tone}`, style: `--at:${lane};--across:${lanes}` });
}

/** A rail that comes down one lane, and turns into the row's dot. */
function elbow(tone: string, from: number, to: number): HTMLElement {
  if (from === to) return piece("in", tone, to);
  return piece(from < to ? "right" : "left", tone, Math.min(from, to), Math.abs(to - from));
}

export class RowView {
  readonly slot = h("div", { class: "stn-slot" }); // for a ballot
  private rails = h("div", { class: "stn-rails" });
  private body = h("div", { class: "stn-body" });
  private count = h("small", { class: "stn-count" });
  readonly el = h("div", { class: "stn-stop" }, this.rails, this.body, this.count, this.slot);
  private drawn = "";
  private form = "";

  constructor(public row: Row) {}

  draw(row: Row): void {
    const now = JSON.stringify(row);
    if (now === this.drawn) return;
    [this.row, this.drawn] = [row, now];
    const { lane, source, passing = [], joins = [], options = [] } = row;
    fill(
      this.rails,
      ...joins.map((from) => elbow("branch", from, lane)),
      source !== null && elbow(row.rail, source, lane),
      ...passing.map(([at, tone]) => piece("through", tone, at)),
      row.onward && piece("out", row.onward, lane),
      piece("dot", row.kind === "waiting" ? "open" : row.tone, lane),
    );
    const line = h(
      "span",
      { class: "stn-words" },
      row.kind !== "fold" && h("small", { class: "stn-number" }, row.ref),
      row.flag && h("b", { class: "stn-flag" }, row.flag),
      row.origin && h("span", { class: "stn-origin", dir: "auto" }, row.origin),
      rich("stn-text", row.html),
      Boolean(row.exhibits) && Object.assign(glyph("chart"), { title: "It has evidence" }),
      row.isRead && Object.assign(glyph("code"), { title: "Code reads this pick" }),
      row.notes && h("small", { class: "stn-notes" }, row.notes),
    );
    const chips = options.map(({ ref, label, score, tone, picked, outcome }) =>
      h(
        "span",
        {
          class: `stn-chip t-${tone}`,
          "data-ref": ref,
          dir: "auto",
          title: outcome?.text ?? label,
        },
        picked && "✓ ",
        label,
        score && h("em", {}, ` ${score}`),
        outcome?.tone &&
          h("i", { class: "stn-outcome", "data-tone": outcome.tone }, ` ${outcome.tone}`),
      ),
    );
    const reason =
      row.reason &&
      h("span", { class: "stn-reason" }, h("i", { class: "stn-why", dir: "auto" }, row.reason));
    fill(this.body, line, chips.length > 0 && h("span", { class: "stn-chips" }, ...chips, reason));
    const indent = Math.max(lane, ...joins, ...passing.map(([at]) => at));
    const words = line.querySelector(".stn-text")?.textContent ?? "";
    this.el.style.cssText = `--indent:${indent};--length:${Math.min(words.length, 60)}`;
    Object.assign(this.el.dataset, { ref: row.ref, kind: row.kind, tone: row.tone });
    this.el.title = `${row.ref} ${words}`;
  }

  /** `form` is one of the words in map.css. A run's first row stands for `steps` of them. */
  shape(form: string, steps: number): void {
    if (form !== this.form) this.el.dataset.form = this.form = form;
    const count = steps ? `${steps} steps` : "";
    if (count !== this.count.textContent) this.count.textContent = count;
  }
}
