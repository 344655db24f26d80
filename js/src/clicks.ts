/**
 * A double click is one click.
 *
 * Its first half may put another control under the pointer, or move the whole workbench. So the
 * second is dropped wherever on the page it lands, if either half is on one of our controls.
 */

const CONTROLS = ".stn button, .stn-view";
const GUARDED = Symbol.for("st-notebook clicks"); // each widget loads its own copy of this file

/** For a control that people press in quick runs: in a run, clicks count again from the `nth`. */
export function repeating<E extends HTMLElement>(element: E, nth: number): E {
  element.dataset.repeats = String(nth);
  return element;
}

function controlAt(event: Event): HTMLElement | null {
  const [target] = event.composedPath(); // which sees into a host's shadow root
  return target instanceof Element && !target.matches("input") ? target.closest(CONTROLS) : null;
}

export function guardAgainstDoubleClicks(): void {
  if (GUARDED in window) return;
  Object.assign(window, { [GUARDED]: true });
  let first: HTMLElement | null = null;
  const guard = (event: MouseEvent) => {
    const control = controlAt(event);
    if (event.detail === 1 && event.type === "mousedown") first = control;
    if (event.detail < 2 || !(first || control)) return;
    if (control === first && event.detail >= Number(control?.dataset.repeats ?? Infinity)) return;
    event.preventDefault(); // of a mousedown, so that the focus stays where the first click put it
    event.stopImmediatePropagation();
  };
  for (const type of ["mousedown", "click", "dblclick"] as const)
    window.addEventListener(type, guard, true);
}
