/** Puts the workbench together. */

import type { RenderProps } from "@anywidget/types";
import { AgentBar, ProblemBar, RunBar, UndoBar } from "./activity";
import { Choices } from "./choices";
import { fill, h } from "./dom";
import { Footer } from "./footer";
import { Habits, Kernel, type Model } from "./model";
import { Stage } from "./stage";
import { Toolbar } from "./toolbar";

function render(model: Model, el: HTMLElement, habits: Habits): () => void {
  const ended = new AbortController();
  const notice = h("p", { class: "stn-notice", role: "status" });
  const kernel = new Kernel(model, el, (message, problem = false) => {
    notice.textContent = message;
    notice.classList.toggle("stn-problem", problem);
  });
  const choices = new Choices(kernel, habits);
  const stage = new Stage(kernel, habits, (ref) => choices.pick(ref), ended.signal);
  const [top, foot] = [new Toolbar(kernel, habits, stage), new Footer(kernel)];
  const parts = [
    top,
    stage,
    new RunBar(kernel),
    choices,
    new AgentBar(kernel, habits),
    new UndoBar(kernel),
    new ProblemBar(kernel),
  ];
  const root = h(
    "section",
    { class: "stn", "aria-label": "Thought workbench", "data-lm-suppress-shortcuts": "true" },
    ...parts.map((part) => part.el),
    notice,
    foot.el,
  );
  root.addEventListener(
    "keydown",
    (event) => {
      const isText = event.target instanceof HTMLInputElement && event.target.type === "search";
      const companion = event.key === "Enter" && event.shiftKey && !isText && kernel.companion;
      if (!companion) return;
      event.preventDefault();
      event.stopPropagation();
      companion.goOn();
    },
    true,
  );
  const update = () => {
    if (ended.signal.aborted || !kernel.tree.svg) return;
    for (const part of [...parts, foot]) part.update();
  };
  const end = () => {
    ended.abort();
    root.remove();
  };
  fill(el, root);
  update();
  model.on("change:_tree", update);
  model.on("change:_panel", update);
  // After a page reload the kernel can't blank this output, so the view steps aside itself.
  model.on("change:_turn", end);
  return end;
}

export default () => {
  const habits = new Habits();
  return { render: ({ model, el }: RenderProps) => render(model as unknown as Model, el, habits) };
};
