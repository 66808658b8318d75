"""Jobs as a researcher sees them: the Jobs page, and the notices on the page that started one."""
