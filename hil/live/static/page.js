// The connection to the bench, and where each of its messages goes.
const socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
const PLOT_PERIOD_MS = 400;
const MAX_PLOT_PERIOD_MS = 3000;
const NO_CONTACT_MS = 3000;
let contactTimer;

const isOver = () => document.body.classList.contains("over");

function send(action) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(action));
}

// Readings that have stopped must not pass for a steady ship.
function showLost() {
  controls.loseServer();
  if (isOver()) return;
  document.body.classList.add("stale");
  statusBar.showLost();
}

function showInstruments(now) {
  clearTimeout(contactTimer);
  contactTimer = setTimeout(showLost, NO_CONTACT_MS);
  document.body.classList.toggle("stale", now.phase === "lost");
  controls.update(now);
  statusBar.update(now);
  conning.update(now);
  if (!$("#freeze").checked) write($("#wire"), now.wire.join("\n"));
}

// Plots are asked for, and seldom enough to leave most of a core to the bench.
function askForPlots() {
  if (document.hidden) setTimeout(askForPlots, PLOT_PERIOD_MS);
  else send(charts.request());
}

function showPlots(latest) {
  const began = performance.now();
  charts.show(latest);
  const restMs = 3 * (performance.now() - began);
  setTimeout(askForPlots, Math.min(Math.max(PLOT_PERIOD_MS, restMs), MAX_PLOT_PERIOD_MS));
}

function showEnd({ instruments, plots: whole, outcome }) {
  document.body.className = "over";
  statusBar.showOutcome(outcome);
  write($("#wire"), instruments.wire.join("\n"));
  write($("#flow"), "");
  charts.finish(whole, instruments.row?.t_s ?? 0);
}

socket.onopen = askForPlots;
socket.onclose = showLost;
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.instruments) showInstruments(message.instruments);
  if (message.events) conning.showEvents(message.events);
  if (message.done || message.refused) controls.takeAnswer(message);
  if (message.outcome) showEnd(message);
  else if ("plots" in message) showPlots(message.plots);
};
