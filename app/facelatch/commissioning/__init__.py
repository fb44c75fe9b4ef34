"""Tools for whoever installs and looks after the door: the doctor, the hardware test and camera aiming."""
