"""The pages for running a study, and the page for taking part in one."""
