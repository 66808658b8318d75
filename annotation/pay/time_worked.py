"""The time that is paid. It is counted when an answer arrives, so a gap or a reload alone earns nothing."""

from collections.abc import Sequence

from django.utils import timezone

from annotation.models import Enrolment

SEARCH_SECONDS, AROUND_A_SEARCH_SECONDS = 20, 10
INSTRUCTIONS_SECONDS, BREAK_SECONDS = 180, 120


def count_time(enrolment: Enrolment, times_ms: Sequence[float], answers_before: int, is_first: bool) -> None:
    """The time since their last answer, up to what these new ones allow. `answers_before` is in this round."""
    now, block = timezone.now(), enrolment.study.block_size
    searching = sum(min(time / 1000, SEARCH_SECONDS) for time in times_ms)
    breaks = sum(count % block == 0 for count in range(max(answers_before, 1), answers_before + len(times_ms)))
    cap = searching + AROUND_A_SEARCH_SECONDS * len(times_ms) + BREAK_SECONDS * breaks + INSTRUCTIONS_SECONDS * is_first
    passed = (now - enrolment.last_answer_at).total_seconds()
    enrolment.active_seconds += min(passed, cap) if passed >= 0 else searching  # the server's clock was set back
    enrolment.last_answer_at = now
