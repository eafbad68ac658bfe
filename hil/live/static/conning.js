// The instruments, and the lists beside them.
const conning = (() => {
  const SCALE_ENDS = [30, 60, 120, 300, 600, 1200, 3000, 6000, 21600];

  function showReadings(values) {
    for (const cell of $$("[data-show]")) {
      const value = values[cell.dataset.show];
      write(cell, value == null ? "–" : format[cell.dataset.as](value, cell.dataset.unit));
    }
  }

  function showCompass(values) {
    for (const pointer of $$("[data-turn]")) {
      pointer.setAttribute("transform", `rotate(${values[pointer.dataset.turn] ?? 0})`);
      pointer.style.visibility = pointer.dataset.if && !values[pointer.dataset.if] ? "hidden" : "";
    }
  }

  function showScale(scale, values) {
    const { actual, wanted, limit, unit } = scale.dataset;
    scale.reach = Math.max(scale.reach ?? 0, Math.abs(values[actual] ?? 0));
    const end = Number(limit) || (SCALE_ENDS.find((each) => each >= scale.reach) ?? scale.reach);
    for (const [name, column] of Object.entries({ actual, wanted })) {
      scale.style.setProperty(`--${name}`, Math.max(-1, Math.min(1, (values[column] ?? 0) / end)));
    }
    scale.querySelectorAll("span").forEach((label, index) => {
      write(label, `${format.plain(end)}${unit} ${index ? "stbd" : "port"}`);
    });
  }

  function showWeather(values) {
    const lines = {
      wind: [values["sea.wind_kn"], "kn\nfrom", values["sea.wind_from_deg"]],
      current: [values["sea.current_kn"], "kn\nto", values["sea.current_to_deg"]],
      waves: [values["sea.wave_height_m"], "m\nfrom", values["sea.wave_from_deg"]],
    };
    for (const [id, [size, words, direction]] of Object.entries(lines)) {
      write($(`#${id}`), size ? `${format.plain(size)} ${words} ${format.bearing(direction, 0)}` : "none");
    }
  }

  function showAutopilot(now) {
    const { mode, alerts, notes } = now.autopilot;
    const silent = now.silent_s > facts.quiet_s;
    write($("#flow"), silent ? `No order for ${now.silent_s.toFixed(0)} s` : "Orders arrive", statusBar.isSilent(now));
    write($("#mode"), mode ?? "Mode not reported");
    $("#mode").classList.toggle("muted", !mode);
    $("#autopilot").className = alerts.length ? "fail" : "";
    const lines = [...alerts.map((alert) => [`! ${alert}`, "warn"]), ...notes.map((note) => [note])];
    writeList($("#alerts"), lines, (line) => element("li", ...line));
  }

  function showFaults(faults) {
    $("#fault-list").className = faults.length ? "invalid" : "";
    writeList($("#faults"), faults, ([index, words]) => {
      const clear = element("button", "Clear");
      clear.dataset.clear = index;
      return element("li", [element("span", words), clear]);
    });
  }

  function showLink({ link, timing }) {
    const causes = Object.entries(link.rejected);
    write($("#orders"), format.count(link.orders));
    write($("#rejected"), format.count(causes.reduce((sum, [, each]) => sum + each, 0)), causes.length > 0);
    write($("#causes"), causes.map(([cause, each]) => `${cause}: ${format.count(each)}`).join(", "));
    write($("#lost"), format.count(link.lost_frames), link.lost_frames > 0);
    write($("#reply"), format.duration(timing.reply_us));
    write($("#late"), format.duration(timing.late_us));
    write($("#worst"), format.duration(timing.worst_late_us));
    write($("#overruns"), format.count(timing.overruns), timing.overruns > 0);
  }

  function update(now) {
    const values = { ...now.in_force, heading_deg: now.in_force.setpoint_deg, ...now.row };
    showCompass(values);
    showWeather(values);
    if (!now.row) return;
    values.turn_deg_min = 60 * values.yaw_rate_deg_s;
    showReadings(values);
    for (const scale of $$(".scale")) showScale(scale, values);
    showAutopilot(now);
    showFaults(now.faults);
    showLink(now);
  }

  // The list follows the latest event, unless the person has scrolled away from it.
  function showEvents(events) {
    const list = $("#event-list");
    const follows = Math.abs(list.scrollTop - (list.followedTo ?? 0)) < 5;
    writeList($("#events"), events, ([number, at, words, happened]) => {
      const cells = [String(number), at, happened ? words : `Planned: ${words}`];
      return element("tr", cells.map((cell) => element("td", cell)), happened ? "" : "muted");
    });
    const latest = $$("#events tr:not(.muted)").at(-1);
    if (follows && latest) {
      list.scrollTop = latest.offsetTop + latest.offsetHeight - 0.8 * list.clientHeight;
      list.followedTo = list.scrollTop;
    }
  }

  return { update, showEvents };
})();
