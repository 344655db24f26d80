/**
 * A double click is one click.
 *
 * Its first half may put another control under the pointer, or move the whole workbench. So the
 * second is dropped wherever on the page it lands, if either half is on one of our controls.
 */

const TREE = ".stn-view";
const CONTROLS = `.stn button, ${TREE}`;
const GUARDED = Symbol.for("st-notebook clicks"); // each widget loads its own copy of this file

interface Click {
  control: HTMLElement | null;
  spot: string;
  nth: number; // in its run, as the browser counts; 0 for a key
}

/** For a control that people press in quick runs: in a run, clicks count again from the `nth`. */
export function repeating<E extends HTMLElement>(element: E, nth: number): E {
  element.dataset.repeats = String(nth);
  return element;
}

function controlAt(event: Event): HTMLElement | null {
  const [target] = event.composedPath(); // which sees into a host's shadow root
  return target instanceof Element && !target.matches("input") ? target.closest(CONTROLS) : null;
}

function isStray({ control, spot, nth }: Click, first: Click): boolean {
  if (control === first.control)
    return control !== null && nth > 1 && nth < Number(control.dataset.repeats ?? Infinity);
  // Selecting moves the tree's rows, so a button that slides under the pointer was not aimed at.
  return nth > 1 || (spot === first.spot && Boolean(control && first.control?.matches(TREE)));
}

export function guardAgainstDoubleClicks(): void {
  if (GUARDED in window) return;
  Object.assign(window, { [GUARDED]: true });
  let first: Click | undefined;
  const guard = (event: MouseEvent) => {
    const { detail: nth, clientX, clientY } = event;
    const click = { control: controlAt(event), spot: `${clientX} ${clientY}`, nth };
    if (!(nth && first && isStray(click, first))) {
      if (nth === 1 && event.type === "mousedown") first = click;
      return;
    }
    event.preventDefault(); // of a mousedown, so that the focus stays where the first click put it
    event.stopImmediatePropagation();
  };
  for (const type of ["mousedown", "click", "dblclick"] as const)
    window.addEventListener(type, guard, true);
}
