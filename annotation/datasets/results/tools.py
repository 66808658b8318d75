"""What is particular to each program's result files. Headers match without case, spaces or punctuation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MS_HEADERS = ("rt_ms", "rt_msec", "response_time_ms", "reaction_time_ms", "time_ms", "latency_ms", "ms")
SECONDS_HEADERS = tuple(
    f"{stem}_{unit}" for stem in ("rt", "response_time", "reaction_time", "time") for unit in ("s", "sec", "seconds")
)
USUAL_HEADERS = {
    "annotator": (
        *("annotator", "annotator_id", "participant", "participant_id", "subject", "subject_id", "subj", "worker"),
        *("worker_id", "prolific_pid", "pid", "observer", "rater", "user", "user_id", "subject_nr", "prolific_id"),
        *("sub", "subject_number", "participant_number"),
    ),
    "run": ("run_id", "jatos_study_result_id", "study_result_id", "openlab_id", "observation"),
    "image": ("image", "image_id", "image_name", "image_file", "image_path", "img", "picture"),
    "stimulus": ("stimulus", "stim", "stim_file", "filename", "file", "item"),
    "rt": (*MS_HEADERS, *SECONDS_HEADERS, "rt", "response_time", "reaction_time"),
    "any_time": ("latency", "time"),
    "at_least_ms": ("at_least_ms",),
    "timed_out": ("timed_out", "timeout"),
    "impossibly_long": ("impossibly_long",),
    "correct": ("correct", "is_correct", "corr", "accuracy", "acc"),
    "true_answer": ("true_answer", "target_present", "present"),
    "expected": ("correct_answer", "correct_response", "corr_ans", "correct_key", "target"),
    "answer": ("answer", "response", "resp", "key_press", "button_pressed"),
    "position": ("position", "trial", "trial_index", "trial_number"),
    "sitting": ("sitting", "session"),
    "class": ("class", "target_class", "target_category", "target_object", "target"),
    "phase": (
        *("phase", "block", "block_type", "block_name", "part", "stage", "task", "condition", "session"),
        *("trial_type", "trial_part", "test_part", "trial_id", "exp_stage"),
    ),
    "practice": ("practice", "is_practice", "practice_trial"),
    "left_out": ("left_out",),
    "simulated": ("simulated",),
}


@dataclass(frozen=True)
class Tool:
    name: str
    signs: Sequence[str]
    """Patterns, each of which a header of its files matches."""
    unit: str = ""
    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """These come before the usual ones. {} stands for the component that took the time."""
    component: str = ""
    """Matches the column of times that it writes for each keyboard or mouse, and captures that one's name."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """Where it writes a row an event: the cells that make a row an answer, as a pattern by header."""
    time_outs: Mapping[str, str] = field(default_factory=dict)
    """The same for a row that may be a time-out. Its time is then the deadline."""
    screen: Sequence[str] = ()
    """Where a trial has several rows: the headers that tell its screens apart."""
    no_time: Sequence[float] = ()
    """Times that mean no answer."""
    no_answer: Sequence[str] = ()
    """Answers that mean none. The time beside them is the deadline."""
    own_columns: str = ""
    """Matches its counters and summaries, which look like answers and are none."""

    def wrote(self, header: Sequence[str]) -> bool:
        return all(any(re.fullmatch(sign, name, re.IGNORECASE) for name in header) for sign in self.signs)


HOWHARD = Tool(
    "howhard",
    signs=("left_out", "rt_ms", "annotator"),
    headers={role: (role,) for role in ("annotator", "image", "correct", "answer", "position")} | {"rt": ("rt_ms",)},
    own_columns="kind|received_at|surplus|too_quick|standing|dropped|source",
)
GORILLA = Tool(
    "Gorilla",
    signs=("(zone|response).?type", "reaction.?time", r"event.?index|participant.?p\w+.?id|zone.?type"),
    unit="ms",
    headers={
        "annotator": ("Participant Private ID", "Participant Public ID"),
        "rt": ("Reaction Time",),
        "correct": ("Correct",),
        "answer": ("Response",),
        "expected": ("ANSWER",),
        "position": ("Trial Number",),
        "phase": ("display", "Task Name", "Screen Name"),
    },
    # Task Builder 1 has zones, and Task Builder 2 has types of response.
    answers={"Zone Type": "response.*|.*go.?no.?go.*|click_painting", "Response Type": "response"},
    time_outs={"Timed Out": r"1(\.0)?|true", "Response Type": "timed.?out"},
    screen=("display", "Screen Number", "Screen Name", "Screen"),
    own_columns="timed.?out|dishonest|attempt|randomise.*|incorrect",
)
LAB_JS = Tool(
    "lab.js",
    signs=("sender", "ended_on", "duration"),
    unit="ms",
    headers={"rt": ("duration",), "correct": ("correct",), "answer": ("response",), "phase": ("sender",)},
    answers={"ended_on": "response"},
    time_outs={"ended_on": "timeout"},
    screen=("sender",),
)
JSPSYCH = Tool(
    "jsPsych",
    signs=("trial_type", "time_elapsed|trial_index"),
    unit="ms",
    headers={"rt": ("rt",), "position": ("trial_index",)},
    screen=("trial_type", "task", "trial_part", "test_part"),
    no_time=(-1,),  # up to version 5; it is null since
    own_columns="success|timeout",
)
OPENSESAME = Tool(
    "OpenSesame",
    signs=("subject_nr|count_.+", "response_time(_.+)?"),
    unit="ms",
    headers={"rt": ("response_time",), "correct": ("correct_{}", "correct"), "answer": ("response_{}", "response")},
    component="response_time_(.+)",
    no_answer=("None", "null", "timeout", ""),
    own_columns="acc|accuracy|(count|total|live_row|correct)_.+|live_row|repeat_cycle",
)
E_PRIME = Tool(
    "E-Prime",
    signs=(r".+\.RT(\[\w+\])?", r"ExperimentName|VersionPersist|.+\.(ACC|RESP)(\[\w+\])?"),
    unit="ms",
    headers={
        "annotator": ("Subject",),
        "correct": ("{}.ACC",),
        "answer": ("{}.RESP",),
        "expected": ("{}.CRESP",),
        "phase": ("Procedure", "Running"),
    },
    component=r"(.+)\.RT(?:\[\w+\])?",
    no_time=(0,),
    own_columns=r".+\..+",
)
PSYCHOPY = Tool(
    "PsychoPy",
    signs=(r".+\.(rt|thisN|clicked_name|leftButton)|psychopyVersion",),
    unit="s",
    headers={"annotator": ("participant",), "correct": ("{}.corr",), "answer": ("{}.keys", "{}.clicked_name")},
    component=r"(.+)\.(?:rt|time|timesOn)",
    own_columns=r".+\..+|this(N|TrialN|RepN)",
)
PLAIN = Tool("", signs=())
TOOLS = (HOWHARD, GORILLA, LAB_JS, JSPSYCH, OPENSESAME, E_PRIME, PSYCHOPY, PLAIN)
