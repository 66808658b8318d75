"""Result files as the programs write them. Unless a test says otherwise, p1 answers on a, b and c."""

import json
import zipfile

import pytest

from annotation.datasets.results.reading import read_responses
from annotation.datasets.results.records import Hints
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free
RIGHT, WRONG, TIME_OUT = ("a.jpg", 600, None, True), ("b.jpg", 750, None, False), ("c.jpg", None, 3000, False)
NO_ANSWER = ("c.jpg", None, None, False)

GORILLA_1 = """\
Event Index,Participant Public ID,Participant Private ID,Trial Number,Screen Number,Zone Type,Reaction Time,Response,\
Attempt,Correct,Incorrect,Timed Out,display,ANSWER,image
1,ann,p1,BEGIN TASK,,,,,,0,1,,,,
2,ann,p1,1,1,continue_button,4000,,,0,1,,instructions,,
3,ann,p1,1,2,response_keyboard,999,f,1,1,0,,Practice,f,w.jpg
4,ann,p1,1,1,fixation,250.1,,,0,1,,search,f,a.jpg
5,ann,p1,1,2,response_keyboard,600,f,1,1,0,,search,f,a.jpg
6,ann,p1,1,2,timelimit_screen,3000,,,0,1,1,search,f,a.jpg
7,ann,p1,1,3,response_rating_scale,1500,4,1,0,1,,search,f,a.jpg
8,ann,p1,1,4,timelimit_screen,500,,,0,1,1,search,f,a.jpg
9,ann,p1,2,2,response_keyboard,750,j,1,0,1,,search,f,b.jpg
10,ann,p1,2,2,response_keyboard,1200,f,2,1,0,,search,f,b.jpg
11,ann,p1,3,2,timelimit_screen,3000,,,0,1,1,search,j,c.jpg
12,ann,p1,3,3,response_rating_scale,1400,1,1,0,1,,search,j,c.jpg
END OF FILE
"""
GORILLA_2 = """\
Event Index,Participant Private ID,Display,Screen,Trial Number,Response Type,Response,Reaction Time,Correct,\
Spreadsheet: photo
1,p1,trial,cross,1,continue,,500,0,a.jpg
2,p1,trial,search,1,action,click,300,0,a.jpg
3,p1,trial,search,1,response,f,600,1,a.jpg
4,p1,trial,search,2,response,j,750,0,b.jpg
5,p1,trial,search,3,timedOut,,3000,0,c.jpg
"""
LAB_JS = """\
sender,sender_type,sender_id,participant,scene,response,correct,ended_on,duration
Form,html.Form,0,p1,,,,form submission,5000
Practice screen,canvas.Screen,1_0,,w.jpg,f,true,response,999
Cross,canvas.Screen,2_0_0,,a.jpg,,,timeout,500
Search,canvas.Screen,2_0_1,,a.jpg,f,true,response,600
Trial,flow.Sequence,2_0,,a.jpg,,,completion,1100
Cross,canvas.Screen,2_1_0,,b.jpg,,,timeout,500
Search,canvas.Screen,2_1_1,,b.jpg,j,false,response,750
Search,canvas.Screen,2_2_1,,c.jpg,,,timeout,3000
"""
OPENSESAME = """\
acc,correct,correct_search,correct_rating,image,practice,response,response_search,response_time,response_time_search,\
response_time_rating,subject_nr
100,undefined,1,undefined,w.jpg,yes,3,f,1500,999,1500,p1
100,undefined,1,undefined,a.jpg,no,3,f,1400,600,1400,p1
50,undefined,0,undefined,b.jpg,no,2,j,1300,750,1300,p1
33.3,undefined,0,undefined,c.jpg,no,1,None,1200,3000,1200,p1
"""
PSYCHOPY = """\
scene,mask,prac_loop.thisN,trials.thisN,go.keys,go.rt,key_resp.keys,key_resp.corr,key_resp.rt,participant,
,,,,space,2.1,,,,p1,
w.jpg,m.png,0,,space,0.3,f,1,0.999,p1,
'a.jpg',m.png,,0,space,0.31,['f'],1,[0.6],p1,
b.jpg,m.png,,1,space,0.32,j,0,"[0.75, 0.9]",p1,
c.jpg,m.png,,2,space,0.33,None,0,,p1,
"""
E_PRIME = """\
C:\\data\\search-1-1.edat3
ExperimentName\tSubject\tSession\tProcedure[Trial]\tPicture[Trial]\tCross.RT\tShow.ACC\tShow.RESP\tShow.RT\tShow.RTTime
search\tp1\t1\tPracProc\tw.jpg\t0\t1\tf\t999\t8000
search\tp1\t1\tTrialProc\ta.jpg\t0\t1\tf\t600\t9000
search\tp1\t1\tTrialProc\tb.jpg\t0\t0\tj\t750\t10000
search\tp1\t1\tTrialProc\tc.jpg\t0\t0\t\t0\t0
"""


def frame(level, *lines):
    return "\n".join((f"Level: {level}", "*** LogFrame Start ***", *lines, "*** LogFrame End ***\n"))


def shown(image, right, time):
    return frame(3, "Procedure: TrialProc", f"Picture: {image}", f"Show.ACC: {right}", f"Show.RT: {time}")


E_PRIME_LOG = "".join(
    (
        "*** Header Start ***\nVersionPersist: 1\nLevelName: Session\nSubject: p1\nSession: 1\n*** Header End ***\n",
        *(shown("w.jpg", 1, 999), frame(2, "Procedure: PracticeBlock")),
        *(shown("a.jpg", 1, 600), shown("b.jpg", 0, 750), shown("c.jpg", 0, 0), frame(2, "Procedure: Main")),
        frame(1, "Subject: p1"),
    )
)


def jspsych(shift=0, **person):
    trials = [
        ("html", "<p>Press a key</p>", 2100, {}),
        ("html", "<img src='example.jpg'> This is a cat", 4000, {}),
        ("image", "w.jpg", 999, {"correct": True, "phase": "practice"}),
        ("html", '<p>A cat?</p><IMG class="x" src="a.jpg?v=2">', 600 + shift, {"correct": True}),
        ("image", "b.jpg", None, {}),
        ("image", "b.jpg", 750 + shift, {"correct": False}),
        ("html", '<img src="l.jpg"><img src="r.jpg">', 800, {"correct": True}),
        ("image", "c.jpg", -1, {"correct": False}),
    ]
    return [
        {"trial_type": f"{kind}-keyboard-response", "trial_index": index, "time_elapsed": 9, "stimulus": text, "rt": rt}
        | more
        | person
        for index, (kind, text, rt, more) in enumerate(trials)
    ]


@pytest.fixture
def read(tmp_path):
    def read_files(files, *given, **hints):
        files = files if isinstance(files, dict) else {"p.csv": files}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_responses([tmp_path / name for name in given or files], Hints(**hints))

    return read_files


def answers(table):
    return [(each.row.cells["image"], each.rt_ms, each.at_least_ms, each.correct) for each in table.records]


def people(table):
    return list(dict.fromkeys(record.annotator for record in table.records))


@pytest.mark.parametrize(
    ("tool", "text", "last", "rows"),
    [
        ("Gorilla", GORILLA_1, TIME_OUT, 13),
        ("Gorilla", GORILLA_2, TIME_OUT, 5),
        ("lab.js", LAB_JS, TIME_OUT, 8),
        ("OpenSesame", OPENSESAME, TIME_OUT, 4),
        ("PsychoPy", PSYCHOPY, NO_ANSWER, 5),
        ("E-Prime", E_PRIME.encode("utf-16"), NO_ANSWER, 5),
        ("E-Prime", E_PRIME_LOG.encode("utf-16"), NO_ANSWER, 4),
        ("jsPsych", json.dumps(jspsych(subject="p1"), indent=1), NO_ANSWER, 8),
        ("jsPsych", "\n".join(map(json.dumps, jspsych(subject="p1"))), NO_ANSWER, 8),
        ("jsPsych", json.dumps({"subject": "p1", "data": jspsych()}), NO_ANSWER, 8),
    ],
    ids=range(10),
)
def test_each_programs_file_gives_its_answers_and_counts_its_other_rows(read, tool, text, last, rows):
    table = read(text)
    assert (answers(table), people(table)) == ([RIGHT, WRONG, last], ["p1"])
    assert table.passed_over.total() == rows - 3
    assert f"Read 1 file as {tool} writes it." in table.notes


def test_practice_can_be_kept_and_a_screen_chosen(read):
    assert len(read(PSYCHOPY, keep_practice=True).records) == 4
    unmarked = GORILLA_1.replace(",Correct,Incorrect,", ",Dishonest,randomise,").replace("ANSWER", "note")
    with pytest.raises(HowhardError, match=r"line 8: .* two screens; choose with --only 'Screen Number=2' or"):
        read(unmarked)
    assert [row[:3] for row in answers(read(unmarked, only=["Screen Number=2"]))] == [
        row[:3] for row in (RIGHT, WRONG, TIME_OUT)
    ]


def test_unmarked_answers_are_not_passed_over_where_they_may_be_the_wrong_ones(read):
    trials = [trial | {"correct": trial.get("correct") or None} for trial in jspsych(subject="p1")]
    with pytest.raises(HowhardError, match="there is a time, but"):
        read(json.dumps([trial for trial in trials if trial["rt"]]))


def test_the_rows_of_another_keyboard_are_no_time_outs(read):
    text = "image,one.rt,two.rt,participant\nw.jpg,0.9,,p\na.jpg,,0.6,p\nc.jpg,,,p\n"
    with pytest.raises(HowhardError, match=r"one.rt and two.rt both hold times"):
        read(text)
    assert [row[:2] for row in answers(read(text, named={"rt": "two.rt"}))] == [("a.jpg", 600), ("c.jpg", None)]


def test_a_mouse_beats_a_start_key(read):
    table = read('image,ready.rt,mouse.time,mouse.clicked_name,participant\na.jpg,0.3,"[0.2, 0.6]",yes_button,p\n')
    assert (answers(table), table.records[0].answer) == ([RIGHT], "yes_button")


def test_a_folder_a_zip_and_several_files_name_people_by_file(read, tmp_path):
    files = {f"data/{name}.csv": f"image,key.rt\na.jpg,{time}\n" for name, time in (("ann", 0.6), ("ben", 0.7))}
    files |= {"data/ben (1).csv": files["data/ben.csv"], "data/ann.log": "x", "data/._ann.csv": "\0"}
    files |= {"data/conditions.csv": "image,corrAns\na.jpg,y\n"}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    for given in (["data"], ["all.zip"], [name for name in files if "._" not in name]):
        table = read(files, *given)
        assert [(each.annotator[:3], each.rt_ms) for each in table.records] == [("ann", 600), ("ben", 700)]
        assert +table.passed_over == {"in a second copy of a file": 1, "of a table that holds no answers": 1}
        assert [("conditions.csv" in line, "ann.log" in line) for line in table.warnings] == [(0, 1), (1, 0)]
    with zipfile.ZipFile(tmp_path / "all.zip", "a") as archive:
        archive.writestr("data/cy.csv", "image,key.rt\na.jpg,soon\n")
    with pytest.raises(HowhardError, match=r"all.zip/data/cy.csv, line 2: the rt 'soon'"):
        read(files, "all.zip")


def test_a_lone_file_in_a_folder_is_not_taken_for_one_person_where_images_repeat(read):
    with pytest.raises(HowhardError, match="no annotator column"):
        read({"data/all.csv": "vp,image,rt_ms\n1,a,600\n2,a,700\n"}, "data")


def test_jatos_gives_a_person_a_run(read):
    runs = [json.dumps(jspsych(shift)) for shift in (0, 37)]
    for between in ("", "\n"):
        assert people(read({"results.txt": between.join(runs)})) == ["results #1", "results #2"]
    files = {f"jatos/study_result_{n}/comp-result_{n + 7}/data.txt": run for n, run in enumerate(runs)}
    assert people(read(files | {"jatos/metadata.json": '{"data": [{"studyId": 1}]}'}, "jatos")) == [
        *("study_result_0", "study_result_1")
    ]
    with pytest.raises(HowhardError, match="damaged or cut short"):
        read(runs[0][:-1])


def test_joined_files_each_have_their_own_header(read):
    table = read(
        "participant,image,k.rt,k.corr\np1,a.jpg,0.6,1\n\ufeffk.corr,k.rt,age,image,participant\n0,0.75,30,b.jpg,p2\n"
    )
    assert (answers(table), people(table)) == ([RIGHT, WRONG], ["p1", "p2"])


def test_files_that_all_kept_the_default_number_raise_a_question(read):
    files = {f"s{n}.csv": f"subject_nr,image,response_time\n0,a,{600 + n}\n0,b,{700 + n}\n" for n in (1, 2)}
    with pytest.raises(HowhardError, match=r"all 2 files have the subject_nr '0'.*--by-file"):
        read(files)
    assert people(read(files, by_file=True)) == ["s1", "s2"]


def table_with(header, cells, times="600 750 900"):
    rows = zip("abc", times.split(), cells.split(), strict=True)
    return f"subject,image,rt_ms,{header}\n" + "".join(f"p,{image}.jpg,{time},{cell}\n" for image, time, cell in rows)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("wasCorrect", "TRUE FALSE TRUE"),
        ("Richtig", "1 0 1"),
        ("error", "0 1 0"),
        ("outcome", "hit miss hit"),
        ("acc,correct", "100,1 50,0 67,1"),
        ("response,correct_response", "f,f f,j j,j"),
        ("response,target_present", "yes,1 yes,0 no,0"),
    ],
)
def test_right_and_wrong_are_found_under_other_names(read, header, cells):
    assert [record.correct for record in read(table_with(header, cells)).records] == [True, False, True]


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("x7", "1 0 1", "'x7' may hold right and wrong"),
        ("correct,accuracy", "1,1 0,1 1,0", "correct and accuracy both hold right and wrong"),
        ("response_time", "610 900 800", "rt_ms and response_time both hold times"),
        ("stimulus", "x.jpg y.jpg z.jpg", "image and stimulus both hold images"),
        ("participant", "1 2 3", "participant and subject both hold people"),
        ("position,trial", "3,1 1,2 2,3", "position and trial both hold an order"),
        ("rt_ms", "1 2 3", "two columns are named 'rt_ms'"),
    ],
)
def test_where_two_columns_fit_and_differ_it_asks(read, header, cells, cause):
    with pytest.raises(HowhardError, match=cause):
        read(table_with(header, cells))


def test_columns_that_agree_raise_no_question_and_none_is_an_answer(read):
    text = table_with("rt_s,stimulus,worker,x7", "0.6,i/a.png,w,1 0.75,i/b.png,w,0 0.9,i/c.png,w,1")
    table = read(text, named={"correct": "none"})
    assert [row[1::2] for row in answers(table)] == [(600, True), (750, True), (900, True)]
    assert (table.further_columns, table.personal_columns) == (["rt_s", "stimulus", "x7"], ["worker"])


@pytest.mark.parametrize(("cells", "expected"), [("7 9 8", [7, 9, 8]), ("1 2 1", [None] * 3)])
def test_an_order_that_repeats_within_a_sitting_is_none(read, cells, expected):
    assert [record.position for record in read(table_with("trial", cells)).records] == expected


def test_none_is_a_time_out_only_where_it_is_slowest(read):
    assert answers(read(table_with("response", "f j None", "600 750 3000")))[2][1:3] == (None, 3000)
    assert answers(read(table_with("response", "one two none", "600 750 500")))[2][1:3] == (500, None)


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("k.rt", "p;a;0.612345 p;b;1.204.567", "line 3: the time 1.204.567 has lost its decimal point"),
        ("k.rt", "p;a;0,612345 p;b;1204567 p;c;1100250", "line 3: the time 1204567 .* lost its decimal point"),
        ("rt_ms", "p;a;612,34 p;b;700,1 p;c;745123", "line 4: the time 745123 .* lost its decimal point"),
        ("rt_ms", "p;a;612 q;a;0.64 q;b;0.71 r;a;0.9", "line 3: q's times .* another unit"),
        ("rt_s", "p;a;0.61 p;b;0.7 q;a;640", "line 4: q's times .* another unit"),
    ],
)
def test_times_that_cannot_be_right_are_refused_by_line(read, header, rows, cause):
    with pytest.raises(HowhardError, match=cause):
        read(f"subject;image;{header}\n" + rows.replace(" ", "\n"))


def test_an_encoding_can_be_given_and_is_named(read):
    table = read("subject,image,rt_ms\np,żółw,600\n".encode("cp1250"), encoding="cp1250")
    assert answers(table)[0][0] == "żółw"
    assert table.notes[0].endswith("p.csv as cp1250.")


def plain(header, *cells, last="3000"):
    rows = zip("abc", ("600", "750", last), cells, strict=True)
    return f"participant,image,rt_ms,{header}\n" + "".join(f"p1,{image}.jpg,{rt},{cell}\n" for image, rt, cell in rows)


@pytest.mark.parametrize(
    "column",
    [
        ("outcome", "correct", "incorrect", "Timed out"),
        ("feedback", "Correct!", "Wrong!", "Too slow!"),
        ("result", "pass", "fail", "no_response"),
        ("response,correct", "f,1", "j,0", ",0"),
        ("response,correct", "f,1", "j,0", "NA,0"),
    ],
)
def test_a_plain_table_says_in_its_own_way_that_time_ran_out(read, column):
    assert answers(read(plain(*column))) == [RIGHT, WRONG, TIME_OUT]


def test_an_empty_answer_beside_a_quick_time_is_no_time_out(read):
    assert answers(read(plain("response,correct", ",1", "j,0", "j,0")))[0] == RIGHT


@pytest.mark.parametrize("column", [("score", 1, 0, -1), ("trial_acc", 1, 0, 99), ("correct", 1, 0, "late")])
def test_a_code_for_no_answer_does_not_hide_right_and_wrong(read, column):
    assert answers(read(plain(*column, last=""))) == [RIGHT, WRONG, NO_ANSWER]


@pytest.mark.parametrize("column", [("status", 1, 2, 1), ("score", 1, -1, 1), ("x", "correct", "wrong", "early")])
def test_right_and_wrong_in_unknown_codes_are_asked_about(read, column):
    with pytest.raises(HowhardError, match=f"'{column[0]}' may hold right and wrong"):
        read(plain(*column))
    assert len(read(plain(*column), named={"correct": "none"}).records) == 3


@pytest.mark.parametrize("loop", ["training", "trainingTrials", "trialsPrac"])
def test_a_loop_of_practice_goes_by_many_names(read, loop):
    assert answers(read(PSYCHOPY.replace("prac_loop", loop))) == [RIGHT, WRONG, NO_ANSWER]


@pytest.mark.parametrize(("header", "taken"), [("trial_name", 2), ("category", 3)])
def test_practice_is_found_under_a_header_of_the_researchers_own(read, header, taken):
    assert len(read(plain(header, "practice", "main", "main")).records) == taken


def test_a_longest_time_that_comes_again_and_again_is_pointed_out(read):
    rows = "".join(f"p1,{at}.jpg,{time}\n" for at, time in enumerate((600, 750, 9999, 9999, 9999)))
    assert "9999 ms, comes 3 times" in read(f"participant,image,rt_ms\n{rows}").warnings[0]


def test_a_failed_attention_check_marks_no_answer_wrong(read):
    assert all(each.correct for each in read(plain("attention", "fail", "fail", "fail")).records)


def test_a_loop_of_practice_is_found_in_headers_of_another_case(read):
    assert answers(read(PSYCHOPY.replace("thisN", "THISN"))) == [RIGHT, WRONG, NO_ANSWER]
