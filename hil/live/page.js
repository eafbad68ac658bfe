// The live page. Whatever comes from the bench is set as text, never as HTML.
const $ = (selector) => document.querySelector(selector);
const facts = JSON.parse($("#facts").textContent);
const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
const PLOT_PERIOD_MS = 400;
const UNSEEN_PERIOD_MS = 5000;
const STALE_MS = 3000;
let over = false;
let staleTimer;
let turnScale = 1;
let undrawn = new Map();

function send(action) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(action));
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Readings

const count = (value) => value.toLocaleString("en").replaceAll(",", "\u202f");
const bearing = (degrees) => `${(Number(degrees.toFixed(1)) % 360).toFixed(1).padStart(5, "0")}°`;
const signed = (value, decimals, unit) => {
  if (value == null) return "–";
  const size = Math.abs(value).toFixed(decimals);
  return (Number(size) ? (value < 0 ? "−" : "+") : "") + size + unit;
};
const duration = (us) => {
  if (us == null) return "–";
  return us < 1000 ? `${us.toFixed(us < 10 ? 1 : 0)} µs` : `${(us / 1000).toFixed(1)} ms`;
};

function write(id, text, warn = false) {
  $(`#${id}`).textContent = text;
  $(`#${id}`).classList.toggle("warn", warn);
}

function showState(word, lines, tone = "") {
  $("#state").className = `verdict ${tone}`;
  $("#state .badge").textContent = word;
  $("#state div").replaceChildren(...lines.map((line) => element("p", line)));
}

function showScale(id, end, unit, pointers) {
  const [port, starboard] = document.querySelectorAll(`#${id} .end`);
  port.textContent = `P ${end}${unit}`;
  starboard.textContent = `S ${end}${unit}`;
  for (const [kind, value] of Object.entries(pointers)) {
    const pointer = $(`#${id} .${kind}`);
    pointer.style.visibility = value == null ? "hidden" : "";
    pointer.setAttribute("transform", `translate(${100 * Math.max(-1, Math.min(1, value / end))})`);
  }
}

function showSteering(row) {
  $("#compass .actual").setAttribute("transform", `rotate(${row.heading_deg})`);
  $("#compass .wanted").setAttribute("transform", `rotate(${row.setpoint_deg})`);
  write("heading", bearing(row.heading_deg));
  write("setpoint", bearing(row.setpoint_deg));
  showScale("rudder-scale", facts.limit_deg, "°", { actual: row.rudder_deg, wanted: row.order_deg });
  write("rudder", signed(row.rudder_deg, 1, "°"));
  write("order", "motor_order" in row ? signed(row.motor_order, 2, "") : signed(row.order_deg, 1, "°"));
  const rate = row.yaw_rate_deg_s;
  turnScale = [1, 2, 5, 10, 20, 50, 100].find((end) => end >= Math.max(turnScale, Math.abs(rate))) ?? 360;
  showScale("turn-scale", turnScale, "°/s", { actual: rate });
  write("turn", signed(rate, 2, "°"));
  write("turn-minute", signed(rate * 60, 0, "°"));
}

function showHealth({ link, silent_s, ...timing }) {
  const silent = silent_s > facts.quiet_s;
  const causes = Object.entries(link.rejected);
  write("flow", silent ? `none for ${silent_s.toFixed(0)} s` : "arriving", silent);
  write("orders", count(link.orders));
  write("rejected", count(causes.reduce((sum, [, each]) => sum + each, 0)), causes.length > 0);
  write("causes", causes.map(([cause, each]) => `${cause}: ${count(each)}`).join(", "));
  write("lost", count(link.lost_frames), link.lost_frames > 0);
  write("reply", duration(timing.reply_us));
  write("late", duration(timing.late_us));
  write("worst", duration(timing.worst_late_us));
  write("overruns", count(timing.overruns), timing.overruns > 0);
}

function showInstruments(now) {
  if (!$("#freeze").checked) write("wire", now.wire.join("\n"));
  setConnected(true);
  $("#actions").disabled = !now.row;
  if (!now.row) return showState("Waiting", [now.waiting_for]);
  $("#start")?.remove();
  const clock = `${now.row.t_s.toFixed(1)}${facts.duration_s ? ` of ${facts.duration_s}` : ""} s`;
  showState("Running", [[clock, ...now.faults].join(" · ")], now.faults.length ? "invalid" : "");
  showSteering(now.row);
  showHealth(now);
  const rows = now.events.map(([number, at, text]) => [number, `${at.toFixed(1)}\u00a0s`, text]);
  $("#events").replaceChildren(
    ...rows.map((cells) => element("tr", ...cells.map((cell) => element("td", cell)))));
}

// Readings that have stopped must not pass for a steady ship.
function setConnected(connected) {
  clearTimeout(staleTimer);
  $("#controls").disabled = !connected;
  document.body.classList.toggle("stale", !connected && !over);
  if (connected) staleTimer = setTimeout(showLost, STALE_MS);
}

function showLost() {
  setConnected(false);
  if (!over) showState("! No contact", ["The bench does not answer. These readings are old."], "fail");
}

function showOutcome({ verdict, reasons }) {
  over = true;
  setConnected(false);
  const sign = { PASS: "✓", FAIL: "✗", INVALID: "!" }[verdict];
  showState(`${sign} ${verdict}`, reasons, verdict.toLowerCase());
  showAnswer("The trial is over.", "");
  write("flow", "–");
  drawDue();
}

// Plots are asked for, and seldom enough to leave most of a core to the bench.

function askForPlots() {
  if (document.hidden || $("#freeze").checked) return setTimeout(askForPlots, PLOT_PERIOD_MS);
  send({ do: "plots", window_s: Number($("#window").value) || null });
}

function showPlots(figures) {
  const began = performance.now();
  if (figures && !$("#freeze").checked) {
    const holder = $("#history figure");
    const slots = [...holder.querySelectorAll(".plot")];
    for (const spare of slots.slice(figures.history.length)) spare.remove();
    undrawn = new Map([[$("#track"), figures.track]]);
    figures.history.forEach((figure, index) => {
      undrawn.set(slots[index] ?? holder.appendChild(element("div")), figure);
    });
    for (const [slot, figure] of undrawn) {
      slot.classList.add("plot");
      slot.style.height = `${figure.layout.height}px`;
    }
    drawDue();
  }
  setTimeout(askForPlots, Math.max(PLOT_PERIOD_MS, 3 * (performance.now() - began)));
}

// Plots out of sight are drawn less often.
function drawDue() {
  for (const [slot, figure] of undrawn) {
    const { top, bottom } = slot.getBoundingClientRect();
    const fresh = performance.now() - slot.drawnAt < UNSEEN_PERIOD_MS;
    if (over || !fresh || (bottom > 0 && top < innerHeight)) {
      slot.drawnAt = performance.now();
      plots.draw(slot, figure);
      undrawn.delete(slot);
    }
  }
}

// Controls

function showAnswer(text, tone) {
  $("#answer").textContent = text;
  $("#answer").className = tone;
}

function eventFrom(form) {
  const event = form.id === "fault" ? { ...chosenFault().event } : {};
  for (const [name, text] of new FormData(form)) {
    if (text === "") continue;
    const [table, key] = name.split(".");
    const value = name === "side" ? text : Number(text);
    event[table] = key ? { ...event[table], [key]: value } : value;
  }
  return event;
}

const chosenFault = () => facts.faults[$("#fault select").selectedIndex];

function showFaultSize() {
  const { size_key, size, label } = chosenFault();
  $("#size span").textContent = label;
  $("#size").hidden = !label;
  Object.assign($("#size input"), { name: size_key, value: size, disabled: !label });
  $("#side").hidden = $("#side select").disabled = size_key !== "side";
}

addEventListener("submit", (submission) => {
  submission.preventDefault();
  send({ do: "event", event: eventFrom(submission.target) });
});
addEventListener("click", ({ target }) => {
  if (target.dataset?.turn) send({ do: "event", event: { turn_deg: Number(target.dataset.turn) } });
  if (target.dataset?.do) send({ do: target.dataset.do });
});
$("#fault select").addEventListener("change", showFaultSize);
showFaultSize();
addEventListener("scroll", drawDue);
addEventListener("resize", drawDue);

socket.onopen = askForPlots;
socket.onclose = showLost;
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.instruments) showInstruments(message.instruments);
  if ("plots" in message) showPlots(message.plots);
  if (message.done) showAnswer(message.done, "pass");
  if (message.refused) showAnswer(`Refused. ${message.refused}`, "fail");
  if (message.outcome) showOutcome(message.outcome);
};
