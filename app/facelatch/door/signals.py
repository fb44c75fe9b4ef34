"""What the lights and the buzzer say. Each signal has a rhythm of its own, so colour is never the only cue."""

from typing import Literal

from msgspec import Struct

Signal = Literal[
    "looking", "granted", "unlocked", "try again", "use PIN", "waiting", "show face", "press button", "refused",
    "invited", "capturing", "enrolled", "doorbell", "key", "alarm", "fault",
]  # fmt: skip

BEAT_S = 0.1


class Pattern(Struct, frozen=True):
    """One character a beat: `#` is on."""

    green: str = ""
    red: str = ""
    buzzer: str = ""

    @property
    def beats(self) -> int:
        return max(len(self.green), len(self.red), len(self.buzzer))

    def at(self, beat: int) -> dict[str, bool]:
        tracks = {"green": self.green, "red": self.red, "buzzer": self.buzzer}
        return {output: track[beat : beat + 1] == "#" for output, track in tracks.items()}


PATTERNS: dict[Signal, Pattern] = {
    # Played once.
    "granted": Pattern(green="##########", buzzer="##"),
    "try again": Pattern(red="##..##..", buzzer="#...#"),
    "use PIN": Pattern(green="##..##..##..", red="..##..##..##", buzzer="#.#.#"),
    "show face": Pattern(green="#.####..", buzzer="#.###"),
    "press button": Pattern(green="####.#..", buzzer="###.#"),
    "refused": Pattern(red="#######..#######", buzzer="#######"),
    "invited": Pattern(green="#.#.#.#.", buzzer="#.#.#.#"),
    "enrolled": Pattern(green="#.#.########", buzzer="#.#.#####"),
    "doorbell": Pattern(green="###.#####", red="###.#####", buzzer="###.#####"),
    "key": Pattern(green="#", buzzer="#"),
    # Repeated for as long as the state lasts.
    "looking": Pattern(green="#...."),
    "unlocked": Pattern(green="#"),
    "waiting": Pattern(green="##..", red="..##"),
    "capturing": Pattern(green="###.", buzzer="#"),
    "alarm": Pattern(red="#.", buzzer="#."),
    "fault": Pattern(red="#.#.#" + "." * 25),
}
