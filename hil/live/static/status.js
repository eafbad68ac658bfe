// The bar that stays in view: the state of the trial, and what is happening in a sentence.
const statusBar = (() => {
  function show(word, summary, tone = "") {
    $("#state").className = tone;
    write($("#state .badge"), word);
    write($("#summary"), summary);
    document.title = `${word} · ${$("h1").textContent}`;
  }

  const side = (value) => (value < 0 ? "port" : "starboard");
  const counted = (count, word) => count > 0 && `${count} ${word}${count > 1 ? "s" : ""}`;
  const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", part) : part));
  const byHand = ({ switches }) => switches.standby || switches.override;
  const isSilent = (now) => facts.needs_orders && now.silent_s > facts.quiet_s && !byHand(now);

  function steering(now) {
    const { row } = now;
    if (byHand(now)) return `${now.switches.standby ? "Standby" : "Override"}: a person steers`;
    if ("cross_track_m" in row) {
      const off = row.cross_track_m;
      return Math.abs(off) < 0.5 ? "On the track" : `${format.distance(Math.abs(off))} to ${side(off)} of the track`;
    }
    const off = ((row.heading_deg - row.setpoint_deg + 540) % 360) - 180;
    const setpoint = `the set-point, ${format.bearing(row.setpoint_deg, 0)}`;
    return Math.abs(off) < 0.5 ? `On ${setpoint}` : `${Math.abs(off).toFixed(0)}° to ${side(off)} of ${setpoint}`;
  }

  function targets(row) {
    const away = Math.hypot(row.north_m - row.target_north_m, row.east_m - row.target_east_m);
    const deeper = row.depth_m - row.target_depth_m;
    return [
      "target_north_m" in row && `${format.metres(away)} from the target position`,
      "target_depth_m" in row && `${format.metres(Math.abs(deeper))} ${deeper < 0 ? "above" : "below"} the target depth`,
    ];
  }

  function showRunning(now) {
    const troubles = [
      now.timing.too_late && "The bench ran late, so the trial will be INVALID",
      now.faults.length === 1 ? now.faults[0][1] : counted(now.faults.length, "fault"),
      isSilent(now) && `No order from the autopilot for ${now.silent_s.toFixed(0)} s`,
      counted(now.autopilot.alerts.length, "alert"),
    ].filter(Boolean);
    const parts = [...targets(now.row), steering(now), ...troubles].filter(Boolean);
    show("Running", parts.join(" · "), troubles.length ? "invalid" : "");
  }

  function showLost() {
    show("! No contact", "The bench does not answer, so these readings are old. See the terminal.", "fail");
  }

  function update(now) {
    const planned = facts.duration_s ? ` of ${format.plain(facts.duration_s)} s` : "";
    if (now.row) write($("#clock"), format.seconds(now.row.t_s) + planned);
    if (now.phase === "lost") showLost();
    else if (now.phase === "ending") show("Ending", "The bench closes the link, and judges the trial.");
    else if (now.phase === "running") showRunning(now);
    else show("Waiting", now.waiting_for + ($("#start:enabled") ? ". When the autopilot is ready to steer, press Start." : ""));
  }

  function showOutcome({ verdict, reasons, report, folder }) {
    const sign = { PASS: "✓", FAIL: "✗", INVALID: "!" }[verdict];
    show(`${sign} ${verdict}`, (reasons[0] ?? "").replaceAll("`", ""), verdict.toLowerCase());
    Object.assign($("#outcome"), { hidden: false, className: verdict.toLowerCase() });
    writeList($("#reasons"), reasons, (reason) => element("p", withCode(reason)));
    for (const [id, path] of Object.entries({ report, folder })) {
      $(`#${id}`).hidden = !path;
      write($(`#${id} code`), path ?? "");
    }
  }

  return { update, showLost, showOutcome, byHand, isSilent };
})();
