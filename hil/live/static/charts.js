// The track and the plots against time. Plots out of sight are drawn less often.
const charts = (() => {
  const UNSEEN_PERIOD_MS = 10000;
  const track = $("#track");
  const slots = new Map(); // by title, since a panel may first appear during the trial
  const figures = new Map(); // the latest of each slot
  const undrawn = new Set();
  const zooms = new Map(); // of each slot, by axis
  let timeZoom = null;
  let dragging = false;
  let endS = null; // once the trial is over

  const windowS = () => Number($("#window").value) || null;
  const request = () => ({ do: "plots", window_s: windowS(), span_s: timeZoom });

  function rangesOf(slot) {
    if (slot === track) return zooms.get(slot) ?? {};
    const lastWindow = endS !== null && windowS() && [Math.max(endS - windowS(), 0), endS];
    return { ...zooms.get(slot), xaxis: timeZoom ?? lastWindow };
  }

  function draw(slot) {
    const figure = figures.get(slot);
    const layout = structuredClone(figure.layout); // Plotly writes to it
    for (const [axis, range] of Object.entries(rangesOf(slot))) {
      if (range) Object.assign(layout[axis], { range: [...range], autorange: false, dtick: undefined });
    }
    if (slot === track) layout.height = track.clientHeight;
    const isNew = !slot.drawnAt;
    plots.draw(slot, { ...figure, layout });
    if (isNew) slot.on("plotly_relayout", (change) => noteZoom(slot, change));
    slot.drawnAt = performance.now();
    undrawn.delete(slot);
  }

  function drawDue() {
    for (const slot of dragging ? [] : undrawn) {
      const { top, bottom } = slot.getBoundingClientRect();
      if (endS !== null || (bottom > 0 && top < innerHeight)) draw(slot);
    }
  }

  // One at a time, so that they never hold up the track.
  function drawOneUnseen() {
    const [oldest] = [...undrawn].sort((one, other) => (one.drawnAt ?? 0) - (other.drawnAt ?? 0));
    if (oldest && !dragging && !(performance.now() - oldest.drawnAt < UNSEEN_PERIOD_MS)) draw(oldest);
  }

  function redraw() {
    $("#reset-zoom").hidden = !timeZoom && !zooms.size;
    for (const slot of figures.keys()) undrawn.add(slot);
    drawDue();
  }

  // A drag gives each end of a range its own key. A double click gives whole ranges.
  function noteZoom(slot, change) {
    const rangeOf = (axis) => `${axis}.range[0]` in change || `${axis}.range[1]` in change
      ? [...slot.layout[axis].range] : zooms.get(slot)?.[axis];
    const keys = Object.keys(change);
    if (keys.some((key) => /\.range\[/.test(key))) {
      if (slot !== track) timeZoom = [...slot.layout.xaxis.range];
      zooms.set(slot, { xaxis: rangeOf("xaxis"), yaxis: rangeOf("yaxis") });
    } else if (keys.some((key) => /\.(auto)?range$/.test(key))) {
      if (slot !== track) timeZoom = null;
      zooms.delete(slot);
    } else return;
    setTimeout(redraw);
  }

  function resetZoom() {
    timeZoom = null;
    zooms.clear();
    redraw();
  }

  function placeHistory(history) {
    const wanted = new Map();
    for (const figure of history) {
      let title = figure.layout.yaxis.title?.text ?? "";
      while (wanted.has(title)) title += "+";
      wanted.set(title, figure);
    }
    for (const [title, slot] of slots) {
      if (wanted.has(title)) continue;
      for (const collection of [figures, undrawn, zooms]) collection.delete(slot);
      slots.delete(title);
      Plotly.purge(slot);
      slot.remove();
    }
    let previous = $("#history script");
    for (const [title, figure] of wanted) {
      if (!slots.has(title)) {
        slots.set(title, element("div", [], "plot"));
        previous.after(slots.get(title));
      }
      previous = slots.get(title);
      previous.style.height = `${figure.layout.height}px`;
      figures.set(previous, figure);
      undrawn.add(previous);
    }
  }

  function show(latest) {
    if (!latest) return;
    figures.set(track, latest.track);
    undrawn.add(track);
    if (!$("#freeze").checked) placeHistory(latest.history);
    drawDue();
    drawOneUnseen();
  }

  // No more can be asked for, so these cover the whole trial.
  function finish(whole, atS) {
    endS = atS;
    Object.assign($("#freeze"), { checked: false, disabled: true });
    $("#window").value = "0";
    show(whole);
  }

  $("#reset-zoom").addEventListener("click", resetZoom);
  $("#window").addEventListener("change", resetZoom);
  addEventListener("pointerdown", ({ target }) => (dragging = Boolean(target.closest(".plot"))), true);
  for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, () => (dragging = false));
  addEventListener("scroll", drawDue);
  addEventListener("resize", redraw);
  return { request, show, finish };
})();
