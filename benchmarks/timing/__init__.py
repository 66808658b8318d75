"""Response-time error of howhard and jsPsych, against the pixels on screen. docs/timing.md has the method."""
