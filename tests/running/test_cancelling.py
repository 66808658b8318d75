from playwright.sync_api import expect

from analysis.scores import tasks
from howhard.jobs.models import Job


def test_a_job_is_cancelled_from_its_page(new_study, sign_in):
    study, page = new_study(), sign_in(admin=True)
    job = Job.objects.create(task=tasks.score.name, queue="unheard", subject=study.job_subject)
    page.goto(f"{study.get_absolute_url()}scores/")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Scoring was cancelled")).to_be_visible()
    assert Job.objects.get(pk=job.pk).state == "cancelled"
