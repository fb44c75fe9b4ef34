"""Whichever card readers and keypads the config names."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from facelatch.config import Config
from facelatch.door.events import CardRead, Health, KeyPressed
from facelatch.hardware.pins import Pins
from facelatch.hardware.usb_readers import CardTyping, UsbReader, keypad_key
from facelatch.hardware.wiegand import WiegandReader


@contextmanager
def listening(
    config: Config, pins: Pins, post: Callable[[CardRead | KeyPressed | Health], None]
) -> Iterator[None]:
    """A reader that fails is a fault, and never keeps the rest of the door from starting."""
    with ExitStack() as readers:
        if config.wiegand.fitted:
            try:
                readers.enter_context(closing(WiegandReader(config.wiegand, pins.factory, post)))
            except Exception as error:
                post(Health("wiegand", f"cannot use its pins ({error})"))
        if config.usb.card_reader:
            typing = CardTyping(hexadecimal=config.usb.card_digits == "hex")
            readers.enter_context(closing(UsbReader("card reader", config.usb.card_reader, typing, post)))
        if config.usb.keypad:
            readers.enter_context(closing(UsbReader("keypad", config.usb.keypad, keypad_key, post)))
        yield
