// What the person can do. `send` is page.js's.
const controls = (() => {
  const chosenFault = () => facts.faults[$("#fault select").selectedIndex];
  const showsInForce = (input) => !["fault", "command"].includes(input.form.id);
  let startPressed = false;
  let lastNumber = 0;
  const awaited = new Map(); // what to do once each numbered action has taken effect

  function showAnswer(text, tone = "") {
    write($("#answer"), text);
    $("#answer").className = tone;
  }

  function ask(action, whenDone = () => {}) {
    awaited.set(++lastNumber, whenDone);
    showAnswer("Waiting for the bench…");
    send({ ...action, number: lastNumber });
  }

  function takeAnswer({ number, done, refused }) {
    if (done) awaited.get(number)?.();
    awaited.delete(number);
    if (refused) showAnswer(`Not done. ${refused}`, "fail");
    else if (!awaited.size) showAnswer(done, "pass");
  }

  // Only what was edited is sent, since a sea state that is set again replaces the waves' period.
  function eventFrom(form) {
    const inputs = [...form.elements].filter((input) => input.name && !input.disabled && input.value !== "");
    const edited = inputs.filter((input) => input.classList.contains("edited"));
    const event = form.id === "fault" ? { ...chosenFault().event } : {};
    for (const { name, type, value } of edited.length ? edited : inputs) {
      const [table, key] = name.split(".");
      const given = type === "number" ? Number(value) : value;
      event[table] = key ? { ...event[table], [key]: given } : given;
    }
    return event;
  }

  function submit(form) {
    const event = eventFrom(form);
    if (!Object.keys(event).length) return showAnswer("Not done. Type a value first.", "fail");
    const sent = [...form.querySelectorAll("input")].map((input) => [input, input.value]);
    ask({ do: "event", event }, () => {
      for (const [input, value] of sent) if (input.value === value) input.classList.remove("edited");
    });
  }

  function showFaultSize() {
    const { size_key, size, label } = chosenFault();
    $("#size span").textContent = label;
    $("#size").hidden = !label;
    Object.assign($("#size input"), { name: size_key, value: size, disabled: !label });
    $("#side").hidden = $("#side select").disabled = size_key !== "side";
  }

  function showInForce(values) {
    for (const input of $$("#controls input:not(.edited)").filter(showsInForce)) {
      const text = String(values[input.name] ?? "");
      if (input.value !== text) input.value = text;
    }
  }

  // Each button keeps its place, so that a second click cannot land on another.
  function showSwitches(now) {
    const { standby, override } = now.switches;
    const usable = { standby: !standby, engage: standby, override: !override && !standby, release: override };
    for (const button of $$("#operator button")) button.disabled = !(usable[button.id] ?? true);
    for (const part of $$("#by-autopilot")) part.hidden = statusBar.byHand(now);
    for (const part of $$("#by-hand")) part.hidden = !statusBar.byHand(now);
  }

  // `phase` is null with no server. With only the loop lost, the trial can still be ended.
  function enableFor(phase) {
    for (const part of $$("#controls, #faults button")) part.disabled = phase !== "running";
    for (const button of $$("#start")) button.disabled = phase !== "waiting" || startPressed;
    $("#end").disabled = !phase || phase === "ending";
    if ($("#end").disabled) $("#confirm-end").close();
  }

  function update(now) {
    enableFor(now.phase);
    showInForce(now.in_force);
    if (!now.row) return;
    showSwitches(now);
    for (const button of $$("#start")) button.style.visibility = "hidden";
  }

  function loseServer() {
    enableFor(null);
    if (awaited.size) showAnswer("No answer yet. The action may not have taken effect.", "invalid");
  }

  $("#controls").addEventListener("submit", (submission) => {
    submission.preventDefault();
    submit(submission.target);
  });
  $("#controls").addEventListener("input", ({ target }) => {
    if (showsInForce(target)) target.classList.add("edited");
  });
  $("#controls").addEventListener("focusout", ({ target }) => {
    if (target.value === "") target.classList.remove("edited");
  });
  $("#controls").addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.step) ask({ do: "event", event: { turn_deg: Number(dataset.step) } });
    if (dataset.action) ask({ do: "event", event: facts.actions[dataset.action] });
  });
  // The list closes up, so the second click of a double click would clear the next fault.
  $("#faults").addEventListener("click", ({ target, detail }) => {
    if (target.dataset.clear && detail < 2) ask({ do: "clear", fault: Number(target.dataset.clear) });
  });
  $("#start")?.addEventListener("click", ({ target }) => {
    target.disabled = startPressed = true;
    ask({ do: "start" });
  });
  $("#end").addEventListener("click", () => $("#confirm-end").showModal());
  $("#end-now").addEventListener("click", () => ask({ do: "end" }));
  $("#fault select").addEventListener("change", showFaultSize);
  showFaultSize();
  return { update, takeAnswer, loseServer };
})();
