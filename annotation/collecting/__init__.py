"""Running a study: who is asked what, and whose answers count.

Locks are always taken in one order, so that no two transactions wait for each other: the study, which trials never
lock, then enrolments, then questions by id (`quota.recount`, once a transaction), and last the questions that leasing
takes without waiting.
"""
