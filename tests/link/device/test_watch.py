from hil.link.device.watch import DeviceWatch
from hil.link.faults import LinkFaults
from hil.trial.build import link_context
from hil.trial.load import load_config


def test_a_frame_that_ends_in_a_letter_before_tick_0_hides_no_later_banner():
    config = load_config("modbus-rtu")
    inbox = config.link.new_inbox(link_context(config), LinkFaults(0, "from-pilot"))
    watch = DeviceWatch(config.link, True)
    watch.hear(b"\x00\x0eA", [], inbox, 0.0)
    watch.begin_trial(0.0)
    inbox.order({"rudder": 1.0})
    watch.hear(b"\x01\x03", [], inbox, 0.05)
    watch.hear(b"$PHILB,1.0*00\r\n", [], inbox, 5.0)
    assert [each.at_s for each in watch.certain] == [5.0]
