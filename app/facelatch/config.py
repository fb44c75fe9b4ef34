"""Every setting, with its limits and the comment that it gets in `facelatch.toml`."""

from datetime import time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

from facelatch.door.events import INPUTS, Input
from facelatch.door.rights import Mode
from facelatch.door.state import Rules
from facelatch.fleet.settings import FleetSection
from facelatch.integrations.settings import MqttSection, OsdpSection
from facelatch.recovery.settings import BackupSection

PHOTOS_MAY_OPEN = "photos may open this door"
HOUR = r"^([01]?[0-9]|2[0-3]):[0-5][0-9]\Z"

Precision = Literal["exact", "int8"]
Pin = Annotated[int, Meta(ge=2, le=27, description="GPIO number (BCM)")]
Fitted = Annotated[bool, Meta(description="whether it is wired up")]
Contact = Annotated[
    Literal["normally-open", "normally-closed"],
    Meta(description="the contact between the pin and ground, at rest (door shut, no alarm, not pressed)"),
]


class Section(Struct, frozen=True):
    pass


class DoorSection(Section, frozen=True):
    unlock_s: Annotated[float, Meta(ge=1, le=30, description="how long one unlock lasts")] = 5
    held_after_s: Annotated[float, Meta(ge=5, le=3600, description="a door open this long is held")] = 30
    extra_time_s: Annotated[
        float, Meta(ge=0, le=120, description="added to both, for people marked --extra-time")
    ] = 15
    alarm_s: Annotated[float, Meta(ge=1, le=3600, description="the shortest alarm for a forced door")] = 30
    relock_on_close: Annotated[bool, Meta(description="end an unlock as soon as the door shuts again")] = True
    mode: Annotated[Mode, Meta(description="what opens the door, unless `facelatch mode` says otherwise")] = (
        "any"
    )
    default_group: Annotated[
        str, Meta(description="the group for people whom an enroller invites; empty means the enroller's own")
    ] = ""


class RecognitionSection(Section, frozen=True):
    engine: Annotated[str, Meta(description="change it with `facelatch engine use`")] = "neural"
    precision: Annotated[
        Precision,
        Meta(description="the neural engine's arithmetic; `facelatch engine tune` picks the faster"),
    ] = "exact"
    classifier: Annotated[Literal["svm", "elm"], Meta(description="the classic engine's nominator")] = "svm"
    stranger_rate: Annotated[
        float, Meta(ge=1e-6, le=0.01, description="the share of strangers' visits that may open the door")
    ] = 0.001
    near_face_share: Annotated[
        float,
        Meta(ge=0.1, le=0.6, description="a face is near when this wide, over the picture's short side"),
    ] = 0.19
    update_templates: Annotated[bool, Meta(description="follow members' looks as they change")] = True


class LivenessSection(Section, frozen=True):
    policy: Annotated[
        Literal["check", "photos may open this door"],
        Meta(description="the second choice turns every test for photos and screens off"),
    ] = "check"
    without_network: Annotated[
        Literal["ask for a card or PIN", "photos may open this door"],
        Meta(
            description="at a real door with no passive network; the second choice uses the scene check alone"
        ),
    ] = "ask for a card or PIN"


class CameraSection(Section, frozen=True):
    source: Annotated[
        str, Meta(description="picamera, a webcam's number or device, an RTSP URL, a video, a folder or none")
    ] = "0"
    width: Annotated[int, Meta(ge=320, le=1920, description="asked of the camera, in pixels")] = 640
    height: Annotated[int, Meta(ge=240, le=1920, description="likewise")] = 480
    fps: Annotated[int, Meta(ge=5, le=30, description="frames a second, likewise")] = 15
    rotation: Annotated[Literal[0, 90, 180, 270], Meta(description="turn the picture clockwise")] = 0


class ClockSection(Section, frozen=True):
    timezone: Annotated[str, Meta(description="for schedules, and for times given without an offset")] = "UTC"
    trust: Annotated[
        Literal["auto", "network", "always"],
        Meta(
            description="network: once synchronised. always: a battery clock. auto: network, at a real door"
        ),
    ] = "auto"


class PinsSection(Section, frozen=True):
    driver: Annotated[Literal["simulated", "lgpio"], Meta(description="lgpio drives real pins")] = "simulated"
    chip: Annotated[str, Meta(description="the GPIO chip's label; empty finds the Pi's header")] = ""
    green: Pin = 5
    red: Pin = 6
    buzzer: Pin = 13


class LockSection(Section, frozen=True):
    kind: Annotated[Literal["strike", "maglock"], Meta(description="the lock on the relay")] = "strike"
    pin: Pin = 17
    active_high: Annotated[bool, Meta(description="true if a high pin unlocks, false if a low one does")] = (
        True
    )


class AlarmSection(Section, frozen=True):
    fitted: Fitted = False
    pin: Pin = 16
    active_high: Annotated[bool, Meta(description="true if a high pin sounds the alarm")] = True


class Switch(Section, frozen=True):
    fitted: Fitted = True
    pin: Pin = 27
    contact: Contact = "normally-open"


class WiegandSection(Section, frozen=True):
    fitted: Fitted = False
    d0: Pin = 20
    d1: Pin = 21


class UsbSection(Section, frozen=True):
    card_reader: Annotated[str, Meta(description="a reader that types numbers, under /dev/input/by-id")] = ""
    card_digits: Annotated[Literal["decimal", "hex"], Meta(description="how it types them")] = "decimal"
    keypad: Annotated[str, Meta(description="a number pad, under /dev/input/by-id")] = ""


class HotelSection(Section, frozen=True):
    check_in: Annotated[
        str, Meta(pattern=HOUR, examples=["15:00"], description="when a stay starts on its first day")
    ] = "15:00"
    check_out: Annotated[
        str, Meta(pattern=HOUR, examples=["11:00"], description="when it ends on its last day")
    ] = "11:00"

    @property
    def hours(self) -> tuple[time, time]:
        return time.fromisoformat(self.check_in.zfill(5)), time.fromisoformat(self.check_out.zfill(5))


class PrivacySection(Section, frozen=True):
    guest_face_hours: Annotated[
        int,
        Meta(ge=0, le=720, description="a guest's face, PIN and card are erased this long after their stay"),
    ] = 24
    guest_days: Annotated[int, Meta(ge=1, le=3660, description="and their name this long after it")] = 90
    log_days: Annotated[
        int, Meta(ge=7, le=36600, description="the log, and who had access when, are kept this long")
    ] = 400


class Config(Struct, frozen=True):
    door: DoorSection = DoorSection()
    recognition: RecognitionSection = RecognitionSection()
    liveness: LivenessSection = LivenessSection()
    camera: CameraSection = CameraSection()
    clock: ClockSection = ClockSection()
    pins: PinsSection = PinsSection()
    lock: LockSection = LockSection()
    alarm: AlarmSection = AlarmSection()
    enroll_button: Switch = Switch(pin=27)
    exit_button: Switch = Switch(pin=22)
    # Normally closed, so that a cut wire shows. Off by default: with nothing wired they would read as active.
    door_contact: Switch = Switch(False, 23, "normally-closed")
    fire: Switch = Switch(False, 24, "normally-closed")
    tamper: Switch = Switch(False, 25, "normally-closed")
    wiegand: WiegandSection = WiegandSection()
    usb: UsbSection = UsbSection()
    hotel: HotelSection = HotelSection()
    privacy: PrivacySection = PrivacySection()
    backup: BackupSection = BackupSection()
    mqtt: MqttSection = MqttSection()
    osdp: OsdpSection = OsdpSection()
    fleet: FleetSection = FleetSection()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.clock.timezone)

    @property
    def real_pins(self) -> bool:
        return self.pins.driver != "simulated"

    @property
    def opens_a_real_door(self) -> bool:
        """A reader on the building's panel does so without any pins."""
        return self.real_pins or self.osdp.role == "reader"

    @property
    def clock_needs_setting(self) -> bool:
        return self.clock.trust == "network" or (self.clock.trust == "auto" and self.opens_a_real_door)

    @property
    def switches(self) -> dict[Input, Switch]:
        """The inputs that are wired up."""
        return {name: switch for name in INPUTS if (switch := getattr(self, name)).fitted}

    @property
    def used_pins(self) -> dict[str, int]:
        """GPIO numbers by the setting that names them."""
        pins = {"lock.pin": self.lock.pin, "pins.green": self.pins.green, "pins.red": self.pins.red}
        pins |= {"pins.buzzer": self.pins.buzzer}
        pins |= {f"{name}.pin": switch.pin for name, switch in self.switches.items()}
        if self.alarm.fitted:
            pins |= {"alarm.pin": self.alarm.pin}
        if self.wiegand.fitted:
            pins |= {"wiegand.d0": self.wiegand.d0, "wiegand.d1": self.wiegand.d1}
        return pins

    @property
    def rules(self) -> Rules:
        door = self.door
        return Rules(
            unlock_s=door.unlock_s,
            held_after_s=door.held_after_s,
            extra_time_s=door.extra_time_s,
            alarm_s=door.alarm_s,
            relock_on_close=door.relock_on_close,
            mode=door.mode,
            stranger_rate=self.recognition.stranger_rate,
            zone=self.zone,
            panel_card_bits=self.osdp.card_bits if self.osdp.role == "reader" else None,
        )
