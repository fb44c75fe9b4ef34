"""A live door on one end of a pty, and libosdp's own reader or control panel on the other."""

import errno
import os
import termios
import threading
import time
from contextlib import closing, contextmanager

import pytest

from facelatch.door.actions import HandOver
from facelatch.door.events import HandedOver, PanelAnswered
from facelatch.integrations.freshness import STALLED_AFTER_S
from facelatch.integrations.settings import OsdpSection
from facelatch.terminal.messages import Condition
from facelatch.terminal.terminal import ACT_WITHIN_S
from running import EXIT, FIRE, Running, eventually
from support import command, press, visit

osdp = pytest.importorskip("osdp", reason="needs the osdp extra")
commands, events = osdp.commands, osdp.events

KEY = bytes(range(1, 17))
TAMPER = 25
LOCAL = osdp.StatusReportType.Local
# Facility 12, card 3456, between its parity bits: 0 00001100 0000110110000000 1.
CARD, FRAME = 12 << 16 | 3456, bytes.fromhex("0606c040")
PLAIN = "anyone on the wires may open this door"


def configure(site, wires, role, *, key=None):
    site.ok("config", "set", "osdp.port", wires.ours)
    site.ok("config", "set", "osdp.role", role)
    site.ok("people", "add", "Ana", "--card", "12:3456")
    if key:
        assert site.run("osdp", "key", "set", typed=key.hex()).exit_code == 0


def fault(door):
    return door.status["faults"].get("osdp", "")


def verdicts(door):
    rows = door.site.rows("log")
    return [
        (row["event"], row["reason"]) for row in rows if row["event"] in ("granted", "denied", "handed_over")
    ]


@contextmanager
def their_reader(wires, key=None, *flags):
    def obey(order):
        reader.heard.append(order)
        return (
            commands.Status(type=LOCAL, report=bytes([reader.tampered, 0]))
            if isinstance(order, commands.Status)
            else None
        )

    abilities = osdp.PDCapabilities(
        [(osdp.Capability.LEDControl, 1, 1), (osdp.Capability.AudibleControl, 1, 1)]
    )
    with osdp.SerialChannel(wires.theirs, 9600) as channel:
        info = osdp.PDInfo(0, channel, key, flags=list(flags))
        reader = osdp.PeripheralDevice(info, abilities, osdp.LogLevel.Emergency, obey)
        reader.heard, reader.sent, reader.tampered = [], [], False
        reader.set_event_completion_handler(lambda event, _: reader.sent.append(event))
        reader.of = lambda kind: [order for order in list(reader.heard) if isinstance(order, kind)]
        reader.show_card = lambda: reader.submit_event(events.CardRead(data=FRAME, bits=26))
        reader.start()
        try:
            yield reader
        finally:
            reader.teardown()


@contextmanager
def their_panel(wires, key, *flags):
    with osdp.SerialChannel(wires.theirs, 9600) as channel:
        heard = []
        info = osdp.PDInfo(0, channel, key, flags=list(flags))
        panel = osdp.ControlPanel([info], osdp.LogLevel.Emergency, lambda _, event: heard.append(event) or 0)
        panel.of = lambda kind: [event for event in list(heard) if isinstance(event, kind)]
        panel.start()
        try:
            yield panel
        finally:
            panel.teardown()


def wait_until_ready(reader):
    """The door lights a reader once it believes what the reader says."""
    reader.heard.clear()
    eventually(lambda: reader.of(commands.LED))


def test_as_a_panel_it_pairs_and_takes_cards_and_keys_unless_they_are_late(site, wires, stopped, side_pid):
    configure(site, wires, "panel")
    site.ok("config", "set", "door.unlock_s", "1")
    pin = site.rows("pin", "new", "Ana")[0]["pin"]
    with Running(site) as door, their_reader(wires, None, osdp.LibFlag.InstallMode) as reader:
        eventually(lambda: "osdp pair" in fault(door))
        site.ok("osdp", "pair")
        key = site.ok("osdp", "key", "show").strip()
        assert [keyset.data.hex() for keyset in reader.of(commands.Keyset)] == [key]
        assert not (site.home.keys / "osdp.key").stat().st_mode & 0o077

        wait_until_ready(reader)
        assert not fault(door)
        reader.show_card()
        eventually(lambda: reader.of(commands.Buzzer))
        assert [led.temporary.on_color for led in reader.of(commands.LED) if led.temporary] == [
            osdp.LEDColor.Green
        ]
        reader.submit_event(events.KeyPress(data=b"99\x7f" + pin.encode() + b"\r"))
        eventually(lambda: verdicts(door) == [("granted", "card"), ("granted", "PIN")])
        assert FRAME not in wires.carried
        assert pin.encode() not in wires.carried

        with stopped(door.process.pid, seconds=ACT_WITHIN_S + 0.2):
            # The wait counts from when the card is collected, which a busy machine may put off.
            reader.sent.clear()
            reader.show_card()
            eventually(lambda: any(isinstance(event, events.CardRead) for event in list(reader.sent)))
        eventually(lambda: len(verdicts(door)) == 3)
        with stopped(side_pid(door), seconds=STALLED_AFTER_S + 0.1):
            for _ in range(2):
                reader.show_card()
            reader.submit_event(events.KeyPress(data=pin.encode() + b"\r"))
        wait_until_ready(reader)

        wires.held = True
        reader.show_card()
        eventually(lambda: "no reader answers" in fault(door))
        reader.tampered, wires.held = True, False
        eventually(lambda: "tampering" in fault(door))
        assert verdicts(door)[2:] == [("denied", "card arrived too late")] * 4
        reader.submit_event(events.Status(type=LOCAL, report=bytes(2)))
        reader.show_card()
        eventually(lambda: verdicts(door)[6:] == [("granted", "card")])
        assert not fault(door)
        assert key not in site.ok("log") + site.ok("config", "show") + site.ok("status")


def test_a_reader_without_the_key_is_never_believed_or_given_it(site, wires):
    configure(site, wires, "panel", key=KEY)
    with their_reader(wires, None, osdp.LibFlag.InstallMode) as reader:
        reader.show_card()
        with Running(site) as door:
            eventually(lambda: "not with this door's key" in fault(door))
            assert (verdicts(door), reader.heard) == ([], [])


def test_plain_text_is_there_for_those_who_ask_and_watch_prints_a_card(site, wires):
    configure(site, wires, "panel")
    site.ok("config", "set", "osdp.channel", PLAIN)
    with their_reader(wires) as reader:
        shower = threading.Thread(target=lambda: (wait_until_ready(reader), reader.show_card()))
        shower.start()
        assert site.rows("osdp", "watch", "--seconds", "3") == [{"card": str(CARD)}]
        shower.join()


def test_as_a_reader_it_hands_over_a_number_and_leaves_the_lock_to_the_panel(site, wires, type_keys):
    configure(site, wires, "reader")
    site.ok("people", "add", "Ben", "--card", "1")
    site.ok("card", "add", "Ben", "12:3457")
    site.ok("people", "add", "Cy", "--card", str(1 << 25))
    pins = {name: site.rows("pin", "new", name)[0]["pin"] for name in ("Ana", "Cy")}
    for key, value in {"wiegand.fitted": True, "door.unlock_s": 1}.items():
        site.ok("config", "set", key, value)
    for name in ("fire", "tamper"):
        site.ok("config", "set", f"{name}.fitted", "true")
        site.ok("config", "set", f"{name}.contact", "normally-open")
    with their_panel(wires, KEY) as panel:
        site.ok("osdp", "pair")
    assert site.ok("osdp", "key", "show").strip() == KEY.hex()

    with Running(site) as door, their_panel(wires, KEY, osdp.LibFlag.EnforceSecure) as panel:
        assert panel.sc_wait(0, 30)
        type_keys(door, pins["Ana"] + "#")
        (read,) = eventually(lambda: panel.of(events.CardRead))
        assert (read.data, read.bits, read.format) == (FRAME, 26, osdp.CardFormat.Wiegand)
        panel.submit_command(0, commands.Output(control_code=osdp.OutputControlCode.PermanentOn))
        type_keys(door, pins["Cy"] + "#")
        eventually(lambda: len(verdicts(door)) == 2)

        with panel.lock:
            time.sleep(0.1)
            door.show_card(CARD)
            eventually(lambda: len(verdicts(door)) == 3)
        door.ground(TAMPER)
        assert eventually(lambda: panel.of(events.Status))[0].report[0]
        assert len(panel.of(events.CardRead)) == 1
        assert verdicts(door) == [
            ("handed_over", "PIN"),
            ("denied", "no 26-bit card number to give the building's panel"),
            ("denied", "the building's panel is not answering"),
        ]
        door.show_card(CARD + 1)
        shown = eventually(lambda: panel.of(events.CardRead)[1:])[0]
        assert int.from_bytes(shown.data) >> 7 & 0xFFFFFF == CARD + 1, "not the card that was shown"
        assert [level for _, level in door.lock_changes] == [False]

        panel.submit_command(0, commands.Keyset(data=KEY[::-1]))
        door.press(EXIT)
        eventually(lambda: len(door.lock_changes) == 3)
        door.ground(FIRE)
        eventually(lambda: door.unlocked)
        eventually(lambda: site.ok("osdp", "key", "show").strip() == KEY[::-1].hex())


def test_the_panels_light_is_taken_as_its_answer_only_after_a_card(wires):
    from facelatch.integrations.osdp.bus import Bus
    from facelatch.integrations.osdp.reader import Reader

    def flash(colour):
        return commands.LED(temporary=commands.TemporaryLEDParams(on_count=1, on_color=colour, timer_count=9))

    said = []
    with closing(Bus(OsdpSection(port=wires.ours))) as bus, their_panel(wires, KEY) as panel:
        reader = Reader(bus, KEY, said.append, keep_key=None)

        def turn_until(condition):
            eventually(lambda: reader.turn([], Condition()) or condition())

        turn_until(lambda: panel.is_sc_active(0) and panel.is_online(0))
        panel.submit_command(0, flash(osdp.LEDColor.Green))
        panel.submit_command(0, commands.Status(type=LOCAL))
        turn_until(lambda: panel.of(events.Status))
        reader.turn([HandOver("ana", str(CARD), time.monotonic() + 30)], Condition())
        turn_until(lambda: panel.of(events.CardRead))
        panel.submit_command(0, flash(osdp.LEDColor.Red))
        turn_until(lambda: len(said) == 2)
    assert said == [HandedOver("ana", taken=True), PanelAnswered(granted=False)]


def test_keys_are_kept_unless_replaced_on_purpose(site):
    assert "osdp pair" in site.refusal("osdp", "key", "show")
    for bad in ("", "12", "zz" * 16, "00" * 16, b"\xff", bytes(range(0x30, 0x40)).hex()):
        assert site.run("osdp", "key", "set", typed=bad).exit_code == 1
    site.ok("osdp", "key", "new")
    first = site.ok("osdp", "key", "show")
    assert "--replace" in site.refusal("osdp", "key", "new")
    assert site.ok("osdp", "key", "show") == first
    site.ok("osdp", "key", "new", "--replace")
    assert site.ok("osdp", "key", "show") != first


def test_pairing_says_what_is_missing(site, tmp_path):
    assert "osdp.role" in site.refusal("osdp", "pair")
    site.ok("config", "set", "osdp.role", "panel")
    site.ok("config", "set", "osdp.port", tmp_path / "absent")
    assert "No such file" in site.refusal("osdp", "pair")
    site.ok("config", "set", "osdp.port", site.home.config)
    assert "not a serial port" in site.refusal("osdp", "pair")


def test_an_adapter_that_refuses_its_settings_is_named(site, wires, monkeypatch):
    def refuse(*_):
        raise termios.error(errno.EIO, "Input/output error")

    configure(site, wires, "panel")
    monkeypatch.setattr(termios, "tcsetattr", refuse)
    assert "does not take 9600 baud" in site.refusal("osdp", "pair")


def test_an_adapter_that_is_pulled_out_is_a_fault(site):
    far, ours = os.openpty()
    site.ok("config", "set", "osdp.port", os.ttyname(ours))
    site.ok("config", "set", "osdp.channel", PLAIN)
    with Running(site) as door:
        site.ok("config", "set", "osdp.role", "panel")
        assert os.read(far, 1)
        os.close(far)
        os.close(ours)
        eventually(lambda: "plugged in" in str(door.logged("fault")))
        site.ok("config", "set", "osdp.role", "off")
        assert not fault(door)


def test_a_replay_hands_over_a_real_face_but_not_a_stranger_and_needs_no_bus(neural, data):
    member, stranger = data / "visits/live/n01_2", data / "visits/live/n11_1"
    neural.ok("config", "set", "osdp.role", "reader")
    neural.ok("people", "add", "Ana", "--card", "12:3456")
    story = neural.replay(
        command(1, "invite", "Ana"),
        visit(0, member),
        press(3.2),
        visit(5.5, member),
        visit(15, stranger, empty_s=0),
    )
    assert story.events("handed_over", "granted") == [("handed_over", "Ana", "face")]
    assert story.spans() == []
